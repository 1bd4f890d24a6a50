"""Script and wheel tasks."""

from __future__ import annotations

import importlib
import os
import sys
from functools import reduce
from typing import Any

from headrace.errors import HeadraceError, Place, did_you_mean
from headrace.events.tasks import TaskWarned
from headrace.jobs.assignment import ScriptWork, WheelWork
from headrace.notebooks.references import project_name
from headrace.worker.host import TaskHost


def run_script(host: TaskHost, work: ScriptWork) -> None:
    """As `python FILE` would, but with the globals of a notebook."""
    try:
        source = work.path.read_bytes()
    except OSError as error:
        place = Place(project_name(work.path, host.workspace.root))
        raise HeadraceError(
            "FILE_NOT_READABLE", f"Cannot read {work.path.name}: {error.strerror}.", place=place
        ) from None
    os.chdir(work.path.parent)
    sys.argv = [str(work.path), *work.arguments]
    sys.path[:] = [str(work.path.parent), *sys.path, str(host.workspace.root)]
    exec(compile(source, str(work.path), "exec", dont_inherit=True), host.namespace(work.path))


def run_wheel(host: TaskHost, work: WheelWork) -> None:
    sys.argv = [work.entry_point, *work.arguments]
    host.namespace()
    result = _entry_point(work)()
    if type(result) is int and result != 0:
        message = (
            f"{work.entry_point} returned {result}, which does not fail a task. Raise, or call sys.exit({result})."
        )
        host.emit(TaskWarned("RETURN_VALUE_IGNORED", message))


def _entry_point(work: WheelWork) -> Any:
    """From the package's metadata, in any group, or else the package's attribute of that name."""
    from importlib import metadata

    try:
        declared = {entry.name: entry for entry in metadata.distribution(work.package).entry_points}
    except metadata.PackageNotFoundError:
        declared = {}
    if work.entry_point in declared:
        return declared[work.entry_point].load()
    module = work.package.replace("-", "_")
    try:
        package = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        if not declared:
            message = (
                f"Package '{work.package}' is not installed. Add its wheel to the task's libraries or environment."
            )
            raise HeadraceError("PACKAGE_NOT_FOUND", message) from None
        package = None
    try:
        found: Any = reduce(getattr, work.entry_point.split("."), package)
    except AttributeError:
        found = None
    if not callable(found):
        hint = did_you_mean(work.entry_point, [*declared, *dir(package)])
        message = f"Package '{work.package}' has no entry point or function '{work.entry_point}'.{hint}"
        raise HeadraceError("ENTRY_POINT_NOT_FOUND", message)
    return found
