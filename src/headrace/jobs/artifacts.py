"""Building the bundle's wheels, and finding the files that requirement lines name."""

from __future__ import annotations

import glob
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.lake.volumes import local_path
from headrace.project.model import Artifact

_SHOWN_LINES = 20


def names_local_wheel(line: str) -> bool:
    return line.startswith(("/", "dbfs:")) and line.endswith(".whl")


def build_artifact(artifact: Artifact, home: Home) -> None:
    """As deploying would: the bundle's own `build` lines, or else `uv build`."""
    from uv import find_uv_bin

    uv = find_uv_bin()
    command = ["sh", "-ec", artifact.build] if artifact.build else [uv, "build", "--wheel", "--python", sys.executable]
    search_path = [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath), str(Path(uv).parent)]
    # With a fixed date, unchanged sources give the same wheel, and so find their environment in the cache.
    variables = {"SOURCE_DATE_EPOCH": "315532800", **os.environ, "PATH": os.pathsep.join(search_path)}
    with FileLock(home.locks / "artifacts.lock"):
        built = subprocess.run(
            command,
            cwd=artifact.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    if built.returncode:
        heading = f"Building '{artifact.key}' ended with status {built.returncode}."
        message = "\n".join([heading, *built.stdout.splitlines()[-_SHOWN_LINES:]])
        raise HeadraceError("BUILD_FAILED", message, place=artifact.place)


def located_requirements(lines: Iterable[str], home: Home) -> Iterator[str]:
    """A wheel's wildcard gives the newest file of each distribution, as `dist/` keeps older versions."""
    for line in lines:
        if not names_local_wheel(line):
            yield line
            continue
        pattern = local_path(home, line)
        fixed = next(folder for folder in (pattern, *pattern.parents) if folder.exists())
        matches = [fixed] if fixed == pattern else list(fixed.glob(str(pattern.relative_to(fixed))))
        if not matches:
            hint = " Define it under the bundle's `artifacts`." if glob.has_magic(line) else ""
            raise HeadraceError("LIBRARY_NOT_FOUND", f"There is no wheel at {line}.{hint}")
        matches.sort(key=lambda wheel: (wheel.stat().st_mtime_ns, wheel.name))
        yield from {wheel.name.partition("-")[0].lower(): str(wheel) for wheel in matches}.values()
