"""Time the medallion pipeline, cold, on Headrace and its peers, and fail unless their answers agree."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.medallion.contenders import CONTENDERS, Answer
from benchmarks.medallion.measuring import Cost, measure
from benchmarks.medallion.orders import write_orders

# By rows and peer: how many times as fast Headrace should be, or how many times as long it may take.
_FASTER_AT_LEAST = {(1_000, "spark"): 15.0, (10_000_000, "spark"): 3.0}
_SLOWER_AT_MOST = {(1_000, "sail"): 2.5}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.medallion", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--repeat", type=int, default=1, help="runs of each contender, in turns; the median counts")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    options = parser.parse_args()
    if min(options.rows, options.repeat) < 1:
        parser.error("--rows and --repeat must be at least 1")
    print(*report(options.rows, race(options.rows, options.repeat, options.only)), sep="\n")


def race(rows: int, repeat: int, names: list[str]) -> dict[str, list[Cost]]:
    costs: dict[str, list[Cost]] = {name: [] for name in names}
    answers: dict[str, Answer] = {}
    with TemporaryDirectory(prefix="medallion-") as scratch:
        landing = Path(scratch, "landing")
        write_orders(landing, range(rows))
        for turn in range(1, repeat + 1):
            for name in names:
                print(f"{name}, run {turn} of {repeat}", file=sys.stderr)
                with TemporaryDirectory(dir=scratch) as own:
                    costs[name].append(measure(CONTENDERS[name].prepare(landing, Path(own)), Path(own)))
                    answers[f"{name}, run {turn}"] = CONTENDERS[name].answer(Path(own))
                require_agreement(rows, answers)
    return costs


def require_agreement(rows: int, answers: dict[str, Answer]) -> None:
    first, *others = answers.values()
    if first.bronze_rows == rows and all(other == first for other in others):
        return
    lines = [
        f"{run}: bronze {answer.bronze_rows}, silver {answer.silver_rows}, gold {len(answer.gold)} rows; "
        f"gold rows that differ from the first run's: {sorted(set(answer.gold) ^ set(first.gold))[:4]}"
        for run, answer in answers.items()
    ]
    raise SystemExit("\n".join([f"The answers for {rows} rows do not agree.", *lines]))


def report(rows: int, costs: dict[str, list[Cost]]) -> Iterator[str]:
    medians = {name: statistics.median(cost.seconds for cost in runs) for name, runs in costs.items()}
    yield f"{rows:,} rows; " + ("the answers agree" if len(costs) > 1 else "no peer ran to check the answer")
    yield f"{'':10}{'median s':>10}{'fastest':>10}{'slowest':>10}{'peak MB':>10}"
    for name, runs in costs.items():
        seconds = [cost.seconds for cost in runs]
        megabytes = max(cost.peak_bytes for cost in runs) / 1e6
        yield f"{name:10}{medians[name]:10.2f}{min(seconds):10.2f}{max(seconds):10.2f}{megabytes:10.0f}"
    if ours := medians.pop("headrace", None):
        for peer, theirs in medians.items():
            line = f"Against {peer}: {theirs / ours:.2f} times its speed, {ours / theirs:.2f} times its time"
            if least := _FASTER_AT_LEAST.get((rows, peer)):
                line += f" (target: at least {least:g} times its speed, {_verdict(theirs / ours >= least)})"
            if most := _SLOWER_AT_MOST.get((rows, peer)):
                line += f" (target: at most {most:g} times its time, {_verdict(ours / theirs <= most)})"
            yield line


def _verdict(reached: bool) -> str:
    return "met" if reached else "MISSED"


if __name__ == "__main__":
    main()
