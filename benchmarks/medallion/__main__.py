"""Time the medallion pipeline on Headrace and its peers, and fail unless their answers agree."""

from __future__ import annotations

import argparse

from benchmarks.medallion.contenders import CONTENDERS, OURS
from benchmarks.medallion.profiling import profile
from benchmarks.medallion.racing import MORE, race
from benchmarks.medallion.report import history_line, report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.medallion", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--repeat", type=int, default=1, help="runs of each contender, in turns; the median counts")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--updates", action="store_true", help="go on with 1%% more rows, and then with nothing new")
    parser.add_argument("--profile", action="store_true", help="instead, show where Headrace's time goes in each phase")
    options = parser.parse_args()
    if min(options.rows, options.repeat) < 1:
        parser.error("--rows and --repeat must be at least 1")
    batch = max(options.rows // 100, 1) if options.updates or options.profile else 0
    if options.profile:
        print(*profile(options.rows, batch, [name for name in OURS if name in options.only]), sep="\n")
        return
    phases = race(options.rows, options.repeat, options.only, batch)
    for phase, costs in phases.items():
        print(*report(options.rows, phase, costs), "", sep="\n")
    if batch and "daemon" in options.only:
        shorter = race(max(options.rows // 10, 1), options.repeat, ["daemon"], batch)
        print(history_line(phases[MORE]["daemon"], shorter[MORE]["daemon"]))


if __name__ == "__main__":
    main()
