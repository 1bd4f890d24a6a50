"""The time and the peak memory of one update over a large input, as a whole process."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.discovery.flows import land, verdict
from benchmarks.medallion.measuring import Command, Cost, measure

_TARGET_ROWS, _TARGET_GIGABYTES = 10_000_000, 1.5


def report(scratch: Path, sizes: Sequence[int], flows: Sequence[str]) -> Iterator[str]:
    costs: dict[tuple[str, int], Cost] = {}
    for rows in sorted(sizes):
        with TemporaryDirectory(dir=scratch) as landing:
            land(Path(landing), range(rows))
            for flow in flows:
                arguments = [sys.executable, "-m", "benchmarks.discovery.flows", flow, landing, str(rows)]
                with TemporaryDirectory(dir=scratch) as folder:
                    cost = measure(Command(arguments, {"PYTHONPATH": str(Path(__file__).parents[2])}), Path(folder))
                costs[flow, rows], peak = cost, cost.peak_bytes / 1e9
                line = f"{flow:12}{rows:12,} rows{cost.seconds:8.1f} s{peak:7.2f} GB"
                if rows == _TARGET_ROWS:
                    line += f" ({verdict(peak, _TARGET_GIGABYTES)})"
                if tenth := costs.get((flow, rows // 10)):
                    memory, time = cost.peak_bytes / tenth.peak_bytes, cost.seconds / tenth.seconds
                    line += f"\n  against a tenth of the rows: {memory:.2f} times the memory ({verdict(memory, 2)})"
                    line += f", {time:.1f} times the time ({verdict(time, 11)})"
                yield line
