"""Line magics, and `%fs` and `%%writefile` cells."""

from __future__ import annotations

import importlib
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headrace.errors import HeadraceError, did_you_mean
from headrace.notebooks.file_system import FileSystem
from headrace.notebooks.host import Host
from headrace.notebooks.python_cells import refuse_magic
from headrace.notebooks.shell import run_shell

_VARIABLE = re.compile(r"\$(\w+)|(?<!\$)\{([^{}]+)\}")
_FS_COMMANDS = ("ls", "head", "put", "mkdirs", "cp", "mv", "rm", "mounts", "refreshMounts", "mount", "unmount", "help")
_FS_FLAGS = {
    **dict.fromkeys(("-r", "-R", "-rf", "--recurse", "--recurse=true"), "recurse"),
    **dict.fromkeys(("-f", "--overwrite", "--overwrite=true"), "overwrite"),
}


def run_line_magic(host: Host, name: str, argument: str, variables: dict[str, Any]) -> object:
    if refusal := refuse_magic(name, argument):
        raise refusal
    argument = _VARIABLE.sub(lambda found: _expand(found, variables), argument)
    match name:
        case "!":
            run_shell(host, argument)
        case "ls":
            run_shell(host, f"ls {argument}")
        case "pip" | "uv":
            host.pip(pip_words(name, argument))
        case "restart_python":
            host.request_restart()
        case "cd":
            os.chdir(os.path.expanduser(" ".join(shlex.split(argument)) or "~"))  # noqa: PTH111
        case "pwd":
            return os.getcwd()  # noqa: PTH109
        case "env":
            return _environment(argument)
    return None


def pip_words(magic: str, argument: str) -> list[str]:
    """What follows `pip` in a `%pip` or `%uv pip` line."""
    return shlex.split(re.sub(r"(^|\s)#.*", "", argument))[magic == "uv" :]


def run_fs_command(fs: FileSystem, line: str) -> object:
    """`rm -r /x` is `fs.rm("/x", recurse=True)`."""
    command, *words = shlex.split(line)
    if command not in _FS_COMMANDS:
        raise HeadraceError(
            "INVALID_FS_COMMAND", f"%fs has no command '{command}'.{did_you_mean(command, _FS_COMMANDS)}"
        )
    options: dict[str, object] = {}
    arguments: list[object] = []
    for word in words:
        if word in _FS_FLAGS:
            options[_FS_FLAGS[word]] = True
        elif word.startswith("--maxBytes="):
            options["max_bytes"] = int(word.partition("=")[2])
        elif word.startswith("-"):
            raise HeadraceError("INVALID_FS_COMMAND", f"%fs has no option {word}. It takes -r, -f and --maxBytes=N.")
        else:
            arguments.append(word)
    paths = 2 if command in ("cp", "mv", "put") else 1
    arguments[paths:] = [int(str(word)) if command == "head" else word == "true" for word in arguments[paths:]]
    return getattr(fs, command)(*(arguments or (["/"] if command == "ls" else [])), **options)


def write_file(cell_text: str) -> None:
    """`%%writefile [-a] PATH`, with the contents on the following lines."""
    heading, _, contents = cell_text.partition("\n")
    words = shlex.split(heading)
    paths = [word for word in words if word not in ("-a", "--append")]
    if len(paths) != 1:
        raise HeadraceError("INVALID_WRITEFILE", "Write %%writefile PATH, or %%writefile -a PATH, on the first line.")
    path = Path(paths[0]).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if len(words) > 1 else "w", encoding="utf-8") as file:
        file.write(contents and f"{contents}\n")
    importlib.invalidate_caches()
    print(f"Writing {paths[0]}")


def _expand(found: re.Match[str], variables: dict[str, Any]) -> str:
    """As in IPython: what Python cannot evaluate is left for the shell."""
    if found[1]:
        return str(variables.get(found[1], found[0]))
    try:
        return str(eval(found[2], variables))
    except (NameError, SyntaxError):
        return found[0]


def _environment(argument: str) -> str | Mapping[str, str] | None:
    if not argument:
        return dict(os.environ)
    name, *value = re.split(r"\s*=\s*|\s+", argument.strip(), maxsplit=1)
    if not value:
        return os.environ[name]
    os.environ[name] = value[0]
    return None
