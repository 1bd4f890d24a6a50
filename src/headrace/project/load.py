"""Finding and loading a project. One without YAML never pays for importing its readers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from headrace.errors import InvalidProject, Place, Problem, in_order
from headrace.home import Home, chosen_root
from headrace.project.model import Project, Settings

BUNDLE_FILES = ("databricks.yml", "databricks.yaml")
SETTINGS_FILES = ("headrace.yml", "headrace.yaml")


def find_root(start: Path) -> Path:
    """The nearest folder at or above `start` that has a bundle or `headrace.yml`; else `start` itself."""
    folders = (start, *start.parents)
    return next((folder for folder in folders if first_file(folder, (*BUNDLE_FILES, *SETTINGS_FILES))), start)


def first_file(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def load_settings(root: Path, problems: list[Problem]) -> Settings:
    settings = Settings(Home(chosen_root(root / ".headrace")))
    if path := first_file(root, SETTINGS_FILES):
        from headrace.project.read_settings import read_settings

        with _reporting_paths(path, problems):
            settings = read_settings(path, settings, problems)
    return settings


def load_project(root: Path, target: str | None = None, variables: Mapping[str, str] | None = None) -> Project:
    """Reads only, and never raises for a mistake in the project: look at `problems` and `refusals`."""
    problems: list[Problem] = []
    settings = load_settings(root, problems)
    if path := first_file(root, BUNDLE_FILES):
        from headrace.project.read_bundle import read_bundle

        project = Project(root, settings, root.name)
        with _reporting_paths(path, problems):
            project = read_bundle(path, settings, target, variables or {})
        return replace(project, problems=(*problems, *project.problems), given_variables=variables or {})
    if target not in (None, "default"):
        problems.append(Problem("UNKNOWN_TARGET", f"There is no target '{target}': {root} has no databricks.yml."))
    if variables:
        message = f"--var sets a bundle's variables, and {root} has no databricks.yml. Did you mean --params?"
        problems.append(Problem("UNKNOWN_VARIABLE", message))
    return Project(root, settings, root.name, problems=tuple(problems))


@contextmanager
def _reporting_paths(file: Path, problems: list[Problem]) -> Iterator[None]:
    """For a path in `file` that the system will not look at: one that is too long, or not ours to read."""
    try:
        yield
    except OSError as error:
        problems.append(Problem("UNREADABLE_FILE", f"{error.strerror}: {error.filename}", Place(file.name)))


def refuse_errors(problems: Iterable[Problem]) -> None:
    """Raises with all the problems, warnings included, if any of them is an error."""
    found = in_order(problems)
    if any(problem.severity == "error" for problem in found):
        raise InvalidProject(found)
