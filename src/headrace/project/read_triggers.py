"""Reading a job's schedule and triggers."""

from __future__ import annotations

from typing import Any, Literal

from headrace.project.fields import Fields, Positive
from headrace.project.job import Trigger

_KINDS = ("periodic", "file_arrival", "table_update", "table", "job_completion", "model", "sql_condition")
_WAITS = ("min_time_between_triggers_seconds", "wait_after_last_change_seconds")


def read_triggers(job: Fields) -> tuple[Trigger, ...]:
    triggers = [_read(kind, job.child(kind), None) for kind in ("schedule", "continuous") if kind in job]
    for entry in [*job.listed("triggers"), *([job.child("trigger")] if "trigger" in job else [])]:
        kinds = [kind for kind in (*_KINDS, "schedule", "continuous") if kind in entry]
        if len(kinds) != 1:
            entry.report("INVALID_VALUE", f"A trigger needs exactly one of: {', '.join(_KINDS)}.")
        triggers += [_read(kind, entry.child(kind), entry) for kind in kinds]
    return tuple(triggers)


def _read(kind: str, fields: Fields, parent: Fields | None) -> Trigger:
    settings: dict[str, Any]
    if kind == "schedule":
        settings = {key: fields.required(key) for key in ("quartz_cron_expression", "timezone_id")}
        if len(settings["quartz_cron_expression"].split()) not in (0, 6, 7):
            message = "Quartz cron has 6 or 7 fields and starts with seconds, as in '0 30 2 * * ?'."
            fields.report("INVALID_SCHEDULE", message, "quartz_cron_expression")
    elif kind == "periodic":
        unit = fields.required("unit", Literal["MINUTES", "HOURS", "DAYS", "WEEKS"])
        settings = {"interval": fields.required("interval", Positive), "unit": unit}
    elif kind == "file_arrival":
        settings = {"url": fields.required("url"), **{key: fields.get(key, int, 0) for key in _WAITS}}
    elif kind in ("table_update", "table"):
        kind = "table_update"
        condition = fields.get("condition", Literal["ANY_UPDATED", "ALL_UPDATED"], "ANY_UPDATED")
        waits = {key: fields.get(key, int, 0) for key in _WAITS}
        settings = {"table_names": fields.texts("table_names"), "condition": condition, **waits}
    else:
        fields.accept_all()
        settings = fields.node.without("pause_status").plain() or {}
    status = (parent or fields).get("pause_status", Literal["PAUSED", "UNPAUSED"], "UNPAUSED")
    return Trigger(kind, settings, status == "PAUSED", fields.place())
