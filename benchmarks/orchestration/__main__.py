"""Time chains of empty tasks, a process each: against Dagster, and as the chain grows."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping

from benchmarks.medallion.measuring import Cost
from benchmarks.orchestration.contenders import on_dagster, on_headrace

_TIMES_DAGSTERS_SPEED = 10
_GROWTH_AT_MOST = 1.5
_MEGABYTES_AT_MOST = 300


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.orchestration", description=__doc__)
    parser.add_argument("--tasks", type=int, default=40, help="the length of the chain that both run")
    parser.add_argument("--sizes", type=int, nargs=2, default=[100, 1_000], help="the lengths for Headrace alone")
    parser.add_argument("--repeat", type=int, default=1, help="runs of each; the median counts")
    parser.add_argument("--only", choices=["race", "growth"])
    options = parser.parse_args()
    if min(options.tasks, options.repeat) < 1 or not 1 < options.sizes[0] < options.sizes[1]:
        parser.error("--tasks and --repeat must be at least 1, and --sizes must rise from at least 2")
    if options.only != "growth":
        ours, theirs = (typical(contender, options.tasks, options.repeat) for contender in (on_headrace, on_dagster))
        print(race_report(options.tasks, ours, theirs))
    if options.only != "race":
        costs = {tasks: typical(on_headrace, tasks, options.repeat) for tasks in (1, *options.sizes)}
        print(*growth_report(costs), sep="\n")


def typical(contender: Callable[[int], Cost], tasks: int, repeat: int) -> Cost:
    """The median time, and the highest memory."""
    print(f"{contender.__name__}, {tasks} tasks", file=sys.stderr)
    costs = [contender(tasks) for _ in range(repeat)]
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, max(cost.peak_bytes for cost in costs), max(cost.own_peak_bytes for cost in costs))


def race_report(tasks: int, ours: Cost, theirs: Cost) -> str:
    ratio = theirs.seconds / ours.seconds
    return (
        f"{tasks} chained tasks: Headrace {ours.seconds:.2f} s, Dagster {theirs.seconds:.2f} s; {ratio:.1f} times its "
        f"speed (target at 40: at least {_TIMES_DAGSTERS_SPEED}, {_verdict(ratio >= _TIMES_DAGSTERS_SPEED)})"
    )


def growth_report(costs: Mapping[int, Cost]) -> Iterator[str]:
    """A run of one task is taken off, since start-up would flatter the longer chain."""
    _, small, large = costs
    each = {tasks: (costs[tasks].seconds - costs[1].seconds) / (tasks - 1) for tasks in (small, large)}
    yield f"{'tasks':>7}{'seconds':>10}{'ms a task':>11}{'orchestrator MB':>17}{'all processes MB':>18}"
    for tasks, cost in costs.items():
        marginal = f"{each[tasks] * 1000:.1f}" if tasks in each else ""
        megabytes = f"{cost.own_peak_bytes / 1e6:17.0f}{cost.peak_bytes / 1e6:18.0f}"
        yield f"{tasks:7,}{cost.seconds:10.2f}{marginal:>11}{megabytes}"
    if each[small] > 0:
        growth = each[large] / each[small]
        verdict = _verdict(growth <= _GROWTH_AT_MOST)
        yield f"A task costs {growth:.2f} times as much (target: at most {_GROWTH_AT_MOST}, {verdict})"
    else:
        yield f"{small} tasks are too few to tell from the noise of starting up"
    peak = max(cost.own_peak_bytes for cost in costs.values()) / 1e6
    verdict = _verdict(peak < _MEGABYTES_AT_MOST)
    yield f"The orchestrator peaks at {peak:.0f} MB (target: under {_MEGABYTES_AT_MOST}, {verdict})"


def _verdict(reached: bool) -> str:
    return "met" if reached else "MISSED"


if __name__ == "__main__":
    main()
