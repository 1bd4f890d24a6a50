"""Many small updates, one after another."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.discovery.flows import check, land, update, verdict
from headrace.home import Home
from headrace.session import open_session

#: Not a multiple of ten, so that some keys come again in the next update.
_EVENTS_PER_UPDATE = 99
_COMPARED = 5


def report(scratch: Path, updates: int, flows: Sequence[str]) -> Iterator[str]:
    yield f"{updates} updates of {_EVENTS_PER_UPDATE} events; medians of the 3rd to 7th and of the last {_COMPARED}"
    for flow in flows:
        landing, seconds = scratch / flow / "landing", []
        with open_session(Home(scratch / flow / "home")) as session:
            for number in range(updates):
                land(landing, range(number * _EVENTS_PER_UPDATE, (number + 1) * _EVENTS_PER_UPDATE))
                began = time.perf_counter()
                update(session.context, flow, landing)
                seconds.append(time.perf_counter() - began)
            check(session.context, flow, updates * _EVENTS_PER_UPDATE)
        early, late = statistics.median(seconds[2 : 2 + _COMPARED]), statistics.median(seconds[-_COMPARED:])
        ratio = late / early
        yield f"{flow:12}{early * 1000:8.0f} ms, then{late * 1000:6.0f} ms: {ratio:.2f} times ({verdict(ratio, 1.5)})"
