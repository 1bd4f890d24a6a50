"""Finding a few new files among many that are loaded."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.discovery.flows import verdict
from headrace.home import Home
from headrace.plans import relations
from headrace.session import open_session
from headrace.streams import Stream, TableSink, backlog_of, run_available

_NEW_FILES = 10
_ROUNDS = 9


def report(scratch: Path, loaded: int) -> Iterator[str]:
    many, few = _measure(scratch / "many", loaded), _measure(scratch / "few", 1)
    yield f"{_NEW_FILES} new files; medians of {_ROUNDS} rounds, in ms"
    yield f"{'loaded':>10}" + "".join(f"{name:>14}" for name in many)
    for count, seconds in ((1, few), (loaded, many)):
        yield f"{count:10,}" + "".join(f"{value * 1000:14.1f}" for value in seconds.values())
    for name in ("finding", "whole update"):
        ratio = (many[name] - few[name]) / many["bare listing"]
        yield f"The loaded files add {ratio:.2f} bare listings to the {name} ({verdict(ratio, 3)})"


def _measure(folder: Path, loaded: int) -> dict[str, float]:
    """Each round opens the stream anew, as an update does, so it also reads the list of loaded files."""
    landing = folder / "landing"
    landing.mkdir(parents=True)
    query = relations.source("cloudFiles", [str(landing)], {"cloudFiles.format": "json"}, streaming=True)
    stream, sink = Stream(query, folder / "checkpoint"), TableSink(("events",))
    times: dict[str, list[float]] = {"bare listing": [], "finding": [], "whole update": []}

    def land(numbers: range) -> None:
        for number in numbers:
            (landing / f"events-{number:09}.json").write_text(f'{{"id": {number}}}\n')

    def timed(name: str, action: Callable[[], int], expected: int) -> None:
        began, found = time.perf_counter(), action()
        times[name].append(time.perf_counter() - began)
        if found != expected:
            raise SystemExit(f"The {name} gave {found}, not {expected}.")

    with open_session(Home(folder / "home")) as session:

        def load() -> int:
            return sum(batch.input_rows for batch in run_available(session.context, stream, sink))

        land(range(loaded))
        load()
        for first in range(loaded, loaded + _ROUNDS * _NEW_FILES, _NEW_FILES):
            land(range(first, first + _NEW_FILES))
            timed("bare listing", lambda: sum(1 for _ in os.scandir(landing)), first + _NEW_FILES)
            timed("finding", lambda: backlog_of(session.context, stream).files, _NEW_FILES)
            timed("whole update", load, _NEW_FILES)
    return {name: statistics.median(seconds) for name, seconds in times.items()}
