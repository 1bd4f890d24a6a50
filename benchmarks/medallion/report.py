"""The figures of a race, as ratios beside their targets."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from itertools import product

from benchmarks.medallion.contenders import OURS
from benchmarks.medallion.measuring import Cost
from benchmarks.medallion.racing import FIRST, MORE, NOTHING

_LARGE = 10_000_000
# By rows, phase, Headrace's contender and peer: how many times as fast it should be, or how many times as long at most.
_FASTER_AT_LEAST = {
    (1_000, FIRST, "headrace", "spark"): 20.0,
    (1_000, FIRST, "daemon", "spark"): 45.0,
    (_LARGE, FIRST, "headrace", "spark"): 8.0,
    (_LARGE, MORE, "daemon", "spark"): 40.0,
    (_LARGE, NOTHING, "daemon", "spark"): 100.0,
}
_SLOWER_AT_MOST = {
    (1_000, FIRST, "headrace", "sail"): 2.0,
    (1_000, FIRST, "daemon", "sail"): 1.0,
    (_LARGE, FIRST, "headrace", "duckdb"): 1.4,
}
_WITH_HISTORY_AT_MOST = 1.5


def report(rows: int, phase: str, costs: dict[str, list[Cost]]) -> Iterator[str]:
    medians = {name: _median(runs) for name, runs in costs.items()}
    yield f"{rows:,} rows, {phase}; " + ("the answers agree" if len(costs) > 1 else "no peer ran to check the answer")
    yield f"{'':10}{'median s':>10}{'fastest':>10}{'slowest':>10}{'peak MB':>10}"
    for name, runs in costs.items():
        seconds = [cost.seconds for cost in runs]
        megabytes = max(cost.peak_bytes for cost in runs) / 1e6
        yield f"{name:10}{medians[name]:10.2f}{min(seconds):10.2f}{max(seconds):10.2f}{megabytes:10.0f}"
    for name, peer in product(OURS, medians):
        if name in medians and peer not in OURS:
            ours, theirs = medians[name], medians[peer]
            line = f"{name} against {peer}: {theirs / ours:.2f} times its speed, {ours / theirs:.2f} times its time"
            if least := _FASTER_AT_LEAST.get((rows, phase, name, peer)):
                line += f" (target: at least {least:g} times its speed, {_verdict(theirs / ours >= least)})"
            if most := _SLOWER_AT_MOST.get((rows, phase, name, peer)):
                line += f" (target: at most {most:g} times its time, {_verdict(ours / theirs <= most)})"
            yield line


def history_line(longer: list[Cost], shorter: list[Cost]) -> str:
    ratio = _median(longer) / _median(shorter)
    target = f"target: at most {_WITH_HISTORY_AT_MOST:g}, {_verdict(ratio <= _WITH_HISTORY_AT_MOST)}"
    return f"The same batch took {_median(shorter):.2f} s on a tenth of the history: a ratio of {ratio:.2f} ({target})"


def _median(runs: list[Cost]) -> float:
    return statistics.median(cost.seconds for cost in runs)


def _verdict(reached: bool) -> str:
    return "met" if reached else "MISSED"
