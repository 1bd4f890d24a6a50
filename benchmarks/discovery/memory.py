"""The peak memory of one update over a large input, as a whole process."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.discovery.flows import land, verdict
from benchmarks.medallion.measuring import Command, measure

_TARGET_ROWS, _TARGET_GIGABYTES = 10_000_000, 1.5


def report(scratch: Path, sizes: Sequence[int], flows: Sequence[str]) -> Iterator[str]:
    peaks: dict[tuple[str, int], float] = {}
    for rows in sorted(sizes):
        with TemporaryDirectory(dir=scratch) as landing:
            land(Path(landing), range(rows))
            for flow in flows:
                arguments = [sys.executable, "-m", "benchmarks.discovery.flows", flow, landing, str(rows)]
                with TemporaryDirectory(dir=scratch) as folder:
                    cost = measure(Command(arguments, {"PYTHONPATH": str(Path(__file__).parents[2])}), Path(folder))
                peak = peaks[flow, rows] = cost.peak_bytes / 1e9
                line = f"{flow:12}{rows:12,} rows{cost.seconds:8.1f} s{peak:7.2f} GB"
                if rows == _TARGET_ROWS:
                    line += f" ({verdict(peak, _TARGET_GIGABYTES)})"
                if smaller := peaks.get((flow, rows // 10)):
                    line += f", {peak / smaller:.2f} times that of a tenth ({verdict(peak / smaller, 2)})"
                yield line
