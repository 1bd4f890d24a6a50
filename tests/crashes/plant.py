"""A project of some of the model's tables, in which a test lands files, disturbs runs and reads what is left."""

import json
import os
import shutil
import signal
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress

import psutil

from headrace.home import Home
from headrace.session import open_session
from tests.crashes.model import LANDING, TABLES, events_of
from tests.scenarios.sandbox import Sandbox, wait_until

_COUNTS = ("num_output_rows", "num_upserted_rows", "num_deleted_rows", "dropped_records", "warned_records")


class Plant(Sandbox):
    """The job `load` runs the pipeline `etl`, and COPY INTO if `copied` is among the tables."""

    def __init__(self, folder, tables, *, seed=0, hook=None, configuration=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder)
        self.tables, self.seed, self.state_url, self.files = tables, seed, settings.get("state"), 0
        self._trace = folder / "trace"
        declared = [TABLES[name].sql for name in tables if name != "copied"]
        job, resources = {"tasks": []}, {}
        if declared:
            # Without retries of the whole update, a failure shows at once.
            configuration = {"pipelines.numUpdateRetryAttempts": "0", **(configuration or {})}
            libraries = [{"glob": {"include": "etl/**"}}]
            resources["pipelines"] = {"etl": {"name": "etl", "libraries": libraries, "configuration": configuration}}
            job["tasks"].append({"task_key": "etl", "pipeline_task": {"pipeline_id": "${resources.pipelines.etl.id}"}})
            self.write({"etl/tables.sql": ";\n".join(declared)})
        if "copied" in tables:
            job["tasks"].append({"task_key": "copy", "sql_task": {"warehouse_id": "w", "file": {"path": "copy.sql"}}})
            self.write({"copy.sql": TABLES["copied"].sql})
        if hook:
            job["webhook_notifications"] = {"on_success": [{"id": "hook"}]}
            destinations = {"hook": {"type": "webhook", "url": hook}}
            settings["notifications"] = {"wait_seconds": 30, "destinations": destinations}
        bundle = {"bundle": {"name": "plant"}, "resources": {"jobs": {"load": job}, **resources}}
        self.write({"databricks.yml": json.dumps(bundle), "headrace.yml": json.dumps({"quarantine": True, **settings})})

    @property
    def events(self):
        return [event for file in range(self.files) for event in events_of(self.seed, file)]

    def next_file(self):
        """Its path and its text. From now on it counts as landed."""
        self.files += 1
        text = "".join(json.dumps(event._asdict()) + "\n" for event in events_of(self.seed, self.files - 1))
        self.path(f"{LANDING}/").mkdir(parents=True, exist_ok=True)
        return self.path(f"{LANDING}/{self.files:05}.json"), text

    def land(self, count=1):
        for _ in range(count):
            path, text = self.next_file()
            path.with_name(".draft").write_text(text)
            path.with_name(".draft").rename(path)

    @contextmanager
    def put_back_afterwards(self):
        kept = shutil.copytree(self.home, self.home.with_name("kept"))
        try:
            yield
        finally:
            shutil.rmtree(self.home)
            kept.rename(self.home)

    def traced(self, call, fault=""):
        self._trace.write_text("")
        return self.start(call, {"HEADRACE_FAULT": fault, "HEADRACE_FAULT_TRACE": str(self._trace)})

    def passages(self):
        """Of the last traced run: the ids of the processes that passed, by point."""
        found = defaultdict(list)
        for point, pid in map(str.split, self._trace.read_text().splitlines()):
            found[point].append(int(pid))
        return found

    def stopped_at(self, call, point, number=1):
        """The run, and its process that waits at the point for SIGCONT."""
        run = self.traced(call, f"{point}:{number}:stop")

        def stopped():
            assert is_running(run.pid), f"The run ended without reaching {point}:{number}.\n{run.output_so_far()}"
            passed = self.passages()[point]
            return len(passed) >= number and psutil.Process(passed[-1]).status() == psutil.STATUS_STOPPED and passed[-1]

        return run, wait_until(stopped)

    def found(self, *, last_update_only=False):
        """Each table's rows, quarantine and counts, as multisets."""
        found = {}
        with open_session(Home(self.home, self.state_url)) as session:

            def rows(query):
                return [tuple(row.values()) for row in session.execute(query).to_pylist()]

            for name in self.tables:
                found[name] = Counter(rows(f"SELECT {TABLES[name].columns} FROM {name}"))
                if TABLES[name].dropped:
                    dropped = rows(f"SELECT {TABLES[name].columns} FROM quarantine(TABLE({name}))")
                    found[f"{name} dropped"] = Counter(dropped)
            if declared := [name for name in self.tables if name != "copied"]:
                log = f"event_log(TABLE({declared[0]})) ORDER BY sequence.control_plane_seq_no"
                found |= event_log_counts(rows(f"SELECT origin.dataset_name, details FROM {log}"), last_update_only)
        return found

    def check(self, *, with_counts=True, last_update_only=False):
        """Against the model. Gives what was found."""
        found, events = self.found(last_update_only=last_update_only), self.events
        for name in self.tables:
            table = TABLES[name]
            assert_same(found[name], table.rows(events), name)
            if table.dropped:
                assert_same(found[f"{name} dropped"], table.dropped(events), f"the quarantine of {name}")
            for count, value in table.counts(events).items() if with_counts else ():
                assert found[f"{name} counts"][count] == value, f"{name}: {count} {value}, {found[f'{name} counts']}"
        return found


def assert_same(found, rows, subject):
    wanted = Counter(map(tuple, rows))
    assert found == wanted, f"{subject} lacks {wanted - found} and has {found - wanted} too many"


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def family_of(run):
    """The command's process, then its fork server, then the tasks. A daemon's client is not among them."""
    try:
        command = (Sandbox.daemons and Sandbox.daemons.command_of(run.pid)) or psutil.Process(run.pid)
        return [command, *command.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def kill(processes):
    """Returns when they are gone."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(is_running(process.pid) for process in processes))


def resume(pid):
    os.kill(pid, signal.SIGCONT)


def event_log_counts(entries, last_update_only=False):
    counts = defaultdict(Counter)
    for dataset, text in entries:
        details = json.loads(text)
        if last_update_only and "create_update" in details:
            counts.clear()
        if "metrics" in (progress := details.get("flow_progress", {})):
            own, quality = counts[f"{dataset.rpartition('.')[2]} counts"], progress["data_quality"]
            own.update({name: value for name, value in (progress["metrics"] | quality).items() if name in _COUNTS})
            for rule in quality.get("expectations", ()):
                own.update({f"{rule['name']} {end}": rule[f"{end}_records"] for end in ("passed", "failed")})
    return counts
