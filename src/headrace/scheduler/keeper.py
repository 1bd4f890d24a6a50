"""Keeping a server's jobs current: with the project's files, and with what this server or another has stored."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable

from headrace.errors import HeadraceError, Problem, in_order
from headrace.jobs.descriptions import describe_job, describe_pipeline, scope_of
from headrace.jobs.namespaces import create_namespaces
from headrace.project.job import Job
from headrace.project.model import Project
from headrace.scheduler.edits import fingerprint
from headrace.scheduler.roster import Roster, read_roster
from headrace.state.definitions import store_definitions
from headrace.state.runs import RunStore
from headrace.state.schedules import ScheduleStore

_QUIET_SECONDS = 0.2
_log = logging.getLogger("headrace")


class Keeper:
    """Safe to share by threads. `roster` is always the last good one."""

    def __init__(self, load: Callable[[], Project], project: Project, store: RunStore, loaded_at: float) -> None:
        self.problems: tuple[Problem, ...] = ()
        self.schedules = ScheduleStore(store.database, scope_of(project))
        self._load = load
        self._store = store
        self._loading, self._reading = threading.Lock(), threading.Lock()
        self._fingerprint = fingerprint(project, unless_changed_after=loaded_at)
        create_namespaces(project, store.database)
        self.roster = self._read(project, None)

    def refresh(self) -> Roster:
        """One small query, unless a stored job or a pause has changed."""
        with self._reading:
            self.roster = self._read(self.roster.bundle, self.roster)
            return self.roster

    def is_edited(self) -> bool:
        """Not while files are still being written: a job that is missing for a moment would lose its triggers."""
        if (seen := fingerprint(self.roster.bundle)) == self._fingerprint:
            return False
        time.sleep(_QUIET_SECONDS)
        return fingerprint(self.roster.bundle) == seen

    def reload(self) -> bool:
        """Whether the project was good, and is now in use."""
        with self._loading:
            earlier = self.roster.bundle
            seen = fingerprint(earlier)
            try:
                project = self._load()
                problems = [*project.problems, *_needing_restart(earlier, project)]
                if is_good := all(problem.severity != "error" for problem in problems):
                    create_namespaces(project, self._store.database)
            except HeadraceError as error:
                problems, is_good = [error.as_problem()], False
            if is_good:
                with self._reading:
                    self.roster = self._read(project, None)
                _log.info("The project was reloaded.")
            else:
                _log.error("The edited project is not in use; the last good one still is:")
            for problem in in_order(problems):
                _log.warning("%s", problem)
            self.problems, self._fingerprint = () if is_good else tuple(in_order(problems)), seen
            return is_good

    def _read(self, bundle: Project, earlier: Roster | None) -> Roster:
        roster = read_roster(bundle, self.schedules, earlier)
        if roster is earlier:
            return roster
        if needless := roster.needless_pauses():
            for job_id in needless:
                self.schedules.set_pause(job_id, None)
            roster = read_roster(bundle, self.schedules, roster)
        record_project(self._store, roster.bundle, roster.jobs.values())
        return roster


def record_project(store: RunStore, project: Project, jobs: Iterable[Job]) -> None:
    """For `system.lakeflow`. `jobs` are all that the target has now: any other is recorded as deleted."""
    found = [defined for job in jobs for defined in describe_job(project, job) if defined.resource == "job"]
    found += [describe_pipeline(project, key) for key in project.pipelines]
    with store.database.begin() as connection:
        store_definitions(connection, found, time.time(), scope_of(project))


def _needing_restart(earlier: Project, project: Project) -> list[Problem]:
    if any(problem.severity == "error" for problem in project.problems):
        return []
    old, new = earlier.settings, project.settings
    changed = {
        "The bundle's name or target": scope_of(earlier) != scope_of(project),
        "`storage`, `state` or `volumes`": old.home != new.home,
        "`max_parallel_tasks`": old.max_parallel_tasks != new.max_parallel_tasks,
    }
    return [Problem("RESTART_NEEDED", f"{what} has changed. Restart the server.") for what in changed if changed[what]]
