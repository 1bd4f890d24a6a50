"""References that need a fixed clock. The scenarios cover those between tasks."""

from datetime import datetime
from pathlib import Path

import pytest

from headrace.errors import HeadraceError
from headrace.events.runs import RunRequested
from headrace.home import Home
from headrace.jobs.history import RunHistory
from headrace.jobs.references import RunScope, TaskScope, resolve
from headrace.jobs.request import Parameter, RunRequest
from headrace.project.job import Job, NotebookAction, Task
from headrace.project.model import Project, Settings

TASK = Task("load", NotebookAction(Path("/p/src/load.py")))
STARTED = datetime.fromisoformat("2026-03-01T02:04:05.125Z").timestamp()
RUN = RunScope(
    Project(Path("/p"), Settings(Home(Path("/h"))), "p", workspace_path="/Workspace/p", workspace_url="https://w"),
    Job("nightly", 42, "Nightly", {"load": TASK}),
    RunRequest(backfill_time="2026-02-27T06:00:00+00:00", trigger_values={"table_update.a.b.c.version": "9"}),
    RunHistory(7, RunRequested("nightly", "Nightly", "job", "dev", {}, {}, {}), STARTED - 65),
    STARTED,
    {"a.b": Parameter("{{job.id}}", "", True)},
)
OWN = TaskScope(TASK, 70, execution_count=3, retries_used=2, item={"id": 7, "tags": ["é"], "on": True})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{{job.id}} {{ job.name }} {{job.run_id}} {{job.repair_count}}", "42 Nightly 7 0"),
        ("{{job.start_time.iso_date}} {{job.start_time.iso_datetime}}", "2026-03-01 2026-03-01T02:04:05.125"),
        ("{{job.start_time.year}}-{{job.start_time.month}}-{{job.start_time.day}}", "2026-3-1"),
        ("{{job.start_time.hour}}:{{job.start_time.minute}}:{{job.start_time.second}}", "2:4:5"),
        ("{{job.start_time.iso_weekday}} {{job.start_time.is_weekday}}", "7 false"),
        ("{{job.start_time.timestamp_ms}}", "1772330645125"),
        ("{{(job.start_time - 1.day).iso_date}} {{(backfill + 2.days).iso_date}}", "2026-02-28 2026-03-01"),
        ("{{job.trigger.type}} {{job.trigger.time.minute}}", "one_time 3"),
        ("{{job.trigger.table_update.`a.b.c`.version}} {{job.trigger.table_update.updated_tables}}", "9 []"),
        ("{{backfill.iso_datetime}} {{backfill.is_weekday}}", "2026-02-27T06:00:00.000 true"),
        ("{{task.name}} {{task.run_id}} {{task.execution_count}}", "load 70 3"),
        ("{{task.notebook_path}} {{workspace.url}}", "/Workspace/p/src/load https://w"),
        ("{{input}} {{input.id}} {{input.on}}", '{"id":7,"tags":["é"],"on":true} 7 true'),
        ("{{job_id}} {{run_id}} {{parent_run_id}} {{task_key}} {{task_retry_count}}", "42 70 7 load 2"),
        ("{{start_date}} {{start_time}}", "2026-03-01 1772330645125"),
        ("{{job.parameters.a.b}} {{job.parameters.`a.b`}}", "{{job.id}} {{job.id}}"),
        ("{{other.thing}} {{job.id} {job.id}}", "{{other.thing}} {{job.id} {job.id}}"),
    ],
)
def test_values(text, value):
    assert resolve(text, RUN, OWN) == value


@pytest.mark.parametrize(
    "text", ["{{job.naem}}", "{{input.a.b}}", "{{input.absent}}", "{{job.parameters.x}}", "{{job.start_time + 1}}"]
)
def test_an_error_names_the_reference(text):
    with pytest.raises(HeadraceError) as caught:
        resolve(text, RUN, OWN)
    assert caught.value.message.startswith(text)
