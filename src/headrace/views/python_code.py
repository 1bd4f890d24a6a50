"""What a pickled Python function depends on besides its own bytes: the modules that it names and that they import."""

from __future__ import annotations

import ast
import importlib.util
import pickletools
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_INSTALLED = {"site-packages", "dist-packages"}
#: A function that uses one of these is taken as non-deterministic, though it was not declared so.
_CHANCE = {"random", "secrets", "urandom", "uuid1", "uuid4", "now", "utcnow", "today", "time_ns"}


def code_stamps(pickled: bytes) -> list[bytes]:
    """The source of the user's own modules; of an installed package, when and where it was installed."""
    stamps: dict[str, bytes] = {}
    pending, seen = list(_module_names(_words(pickled))), set()
    while pending:
        name = pending.pop()
        if name in seen or name.partition(".")[0] in (*sys.stdlib_module_names, "__main__", "headrace"):
            continue
        seen.add(name)
        spec = _find(name)
        if not spec or not spec.origin or not (file := Path(spec.origin)).is_file():
            continue
        if _INSTALLED & set(file.parts):
            stamps[name] = f"{file} {file.stat().st_mtime_ns}".encode()
        else:
            stamps[name] = file.read_bytes()
            pending += _module_names(_imports(stamps[name], spec.parent or ""))
    return [stamps[name] for name in sorted(stamps)]


def uses_chance(pickled: bytes) -> bool:
    return not _CHANCE.isdisjoint(_words(pickled))


def _words(pickled: bytes) -> set[str]:
    return {argument for _, argument, _ in pickletools.genops(pickled) if isinstance(argument, str)}


def _module_names(words: Iterable[str]) -> Iterator[str]:
    """Every word that could name a module, and its parents. One may be a submodule of another: `from a import b`."""
    dotted = [parts for word in words if all(map(str.isidentifier, parts := word.split(".")))]
    for parts in dotted:
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        spec = None if parts[0] in sys.stdlib_module_names else _find(".".join(parts))
        if spec and spec.submodule_search_locations and not _INSTALLED & set(Path(spec.origin or "").parts):
            yield from (".".join((*parts, *other)) for other in dotted if len(other) == 1)


def _find(name: str) -> ModuleSpec | None:
    """Without importing anything."""
    if module := sys.modules.get(name):
        return getattr(module, "__spec__", None)
    parent, _, _ = name.rpartition(".")
    if not parent:
        return importlib.util.find_spec(name)
    package = _find(parent)
    folders = package and package.submodule_search_locations
    return PathFinder.find_spec(name, list(folders)) if folders else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # A compiled extension.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package.rsplit(".", node.level - 1)[0] if node.level else ""
                module = ".".join(filter(None, (base, node.module)))
                yield from (f"{module}.{alias.name}" for alias in node.names)
