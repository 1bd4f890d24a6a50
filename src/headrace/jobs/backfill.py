"""The intervals of a backfill, and how many of its runs go at once. Pure."""

from __future__ import annotations

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from itertools import count

from headrace.errors import HeadraceError
from headrace.jobs.parameters import with_defaults
from headrace.jobs.request import RunRequest
from headrace.project.job import Job, PipelineAction
from headrace.project.references import references_in

MOST_RUNS = 1_000
_EVERY = re.compile(
    r"([1-9]\d{0,5})?\s*(mo(?:nths?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?)"
)
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def interval_starts(start: str, end: str, every: str) -> list[datetime]:
    """In UTC. The end is included, and an end without a time is that whole day."""
    first, last = _moment("--start", start, time.min), _moment("--end", end, time.max)
    if not (match := _EVERY.fullmatch(every.strip())):
        raise HeadraceError("INVALID_INTERVAL", f"--every takes an interval such as 30m, 6h, 1d, 1w or 1mo: '{every}'.")
    if last < first:
        raise HeadraceError("INVALID_RANGE", f"--end ({end}) lies before --start ({start}).")
    starts: list[datetime] = []
    with suppress(OverflowError, ValueError):  # Past the year 9999.
        for step in count(0, int(match[1] or 1)):
            if (moment := _advance(first, step, match[2])) > last or len(starts) > MOST_RUNS:
                break
            starts.append(moment)
    if len(starts) > MOST_RUNS:
        raise HeadraceError("TOO_MANY_RUNS", f"A backfill makes at most {MOST_RUNS:,} runs. Split the range.")
    return starts


def runs_at_once(job: Job) -> int:
    """A pipeline takes one update at a time."""
    return 1 if any(isinstance(action, PipelineAction) for action in job.actions()) else max(1, job.max_concurrent_runs)


def reads_interval(job: Job, request: RunRequest) -> bool:
    """Whether any parameter or argument refers to the interval."""
    texts = [found.value for found in with_defaults(job, request).parameters.values()]
    for action in job.actions():
        texts += [*getattr(action, "parameters", {}).values(), *getattr(action, "arguments", ())]
    return any(reference.path[0] == "backfill" for text in texts for reference in references_in(text))


def _moment(flag: str, text: str, time_of_day: time) -> datetime:
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time_of_day, UTC)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise HeadraceError("INVALID_DATE", f"{flag} takes a date such as 2026-03-01 or 2026-03-01T06:00, not '{text}'.")


def _advance(first: datetime, steps: int, unit: str) -> datetime:
    if not unit.startswith(("mo", "y")):
        return first + steps * _UNITS[unit[0]]
    year, month = divmod(first.year * 12 + first.month - 1 + steps * (12 if unit[0] == "y" else 1), 12)
    return first.replace(year, month + 1, min(first.day, calendar.monthrange(year, month + 1)[1]))
