"""Running the contenders in turns, through the first load and the updates after it."""

from __future__ import annotations

import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.medallion.contenders import CONTENDERS, LANDING, OURS, Answer
from benchmarks.medallion.measuring import Cost, measure
from benchmarks.medallion.orders import write_orders

FIRST, MORE, NOTHING = "first load", "more rows", "nothing new"


def race(rows: int, repeat: int, names: list[str], batch: int = 0) -> dict[str, dict[str, list[Cost]]]:
    """By phase and contender. With a `batch` of further rows, those that remember a run go on to the updates."""
    arrivals = arrivals_of(rows, batch)
    costs: dict[str, dict[str, list[Cost]]] = defaultdict(lambda: defaultdict(list))
    answers: dict[str, dict[str, Answer]] = defaultdict(dict)
    with TemporaryDirectory(prefix="medallion-") as scratch:
        for phase, ids in arrivals.items():
            write_orders(Path(scratch, phase), ids)
        for turn, name in ((turn, name) for turn in range(1, repeat + 1) for name in names):
            contender = CONTENDERS[name]
            with (
                TemporaryDirectory(dir=scratch) as own,
                contender.prepare((folder := Path(own)) / LANDING, folder) as command,
            ):
                for phase in arrivals if batch and contender.remembers else [FIRST]:
                    print(f"{name}, run {turn} of {repeat}: {phase}", file=sys.stderr)
                    shutil.copytree(Path(scratch, phase), folder / LANDING, copy_function=os.link, dirs_exist_ok=True)
                    commits = _commits(folder)
                    costs[phase][name].append(measure(command, folder))
                    if name in OURS and phase == NOTHING and _commits(folder) != commits:
                        raise SystemExit("Headrace made a commit though nothing was new.")
                    answers[phase][f"{name}, run {turn}"] = contender.answer(folder)
                    require_agreement(arrivals[phase].stop, answers[phase])
    return costs


def arrivals_of(rows: int, batch: int) -> dict[str, range]:
    """The ids of the orders that arrive before each phase."""
    return {FIRST: range(rows), MORE: range(rows, rows + batch), NOTHING: range(rows + batch, rows + batch)}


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


def _commits(folder: Path) -> set[Path]:
    return set(folder.rglob("_delta_log/*.json"))
