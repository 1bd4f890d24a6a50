"""The same statements on a table, and on one with ten times the files."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from headrace.lake import snapshot
from headrace.session import Session

ROWS_A_FILE = 500
GROWTH = 10


@dataclass(frozen=True)
class Case:
    """`{t}` is the table, `{id}` one of its ids and `{part}` that row's partition."""

    statement: str
    #: The first value of its result, for that id.
    answer: Callable[[int], int]
    #: Whether the table's log is read anew, as by the first statement of a task.
    is_cold: bool = False


_POINT = "SELECT id * 2 FROM {t} WHERE id = {id}"
_MERGE = """MERGE INTO {t} t USING (SELECT {id}L AS id, 'new' AS note) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET note = s.note"""
CASES = {
    "point": Case(_POINT, lambda key: key * 2),
    "partition": Case("SELECT count(note) FROM {t} WHERE part = {part}", lambda _: ROWS_A_FILE),
    "merge": Case(_MERGE, lambda _: 1),
    "update": Case("UPDATE {t} SET note = 'later' WHERE id = {id}", lambda _: 1),
    "cold-point": Case(_POINT, lambda key: key * 2, is_cold=True),
    "cold-merge": Case(_MERGE, lambda _: 1, is_cold=True),
}


@dataclass(frozen=True)
class Cost:
    """In seconds: the median time, and the mean processor time, which includes a checkpoint for every ten commits."""

    wall: float
    processor: float


def run(session: Session, files: int, repeat: int, names: Sequence[str]) -> dict[str, tuple[Cost, Cost]]:
    tables = {"few": files, "many": files * GROWTH}
    for table, count in tables.items():
        session.execute(
            f"""CREATE TABLE {table} PARTITIONED BY (part) AS
            SELECT id, int(id DIV {ROWS_A_FILE}) AS part, md5(string(id)) AS note, timestamp_seconds(id) AS at,
                CAST(id % 1000 AS DECIMAL(9, 2)) AS price FROM range({count * ROWS_A_FILE})"""
        )
    found = {}
    for name in names:
        times: dict[str, list[tuple[float, float]]] = {table: [] for table in tables}
        for turn in range(repeat + 1):  # The tables take turns, so that both meet the same load.
            for table, count in tables.items():
                times[table].append(_timed(session, CASES[name], table, (turn * 7919 + 11) % (count * ROWS_A_FILE)))
        few, many = (Cost(median(w for w, _ in t[1:]), sum(p for _, p in t[1:]) / repeat) for t in times.values())
        found[name] = few, many
    return found


def _timed(session: Session, case: Case, table: str, key: int) -> tuple[float, float]:
    statement = case.statement.format(t=table, id=key, part=key // ROWS_A_FILE)
    if case.is_cold:
        snapshot.forget_snapshots()
    wall, processor = time.perf_counter(), time.process_time()
    answer = session.execute(statement)[0].to_pylist()
    spent = time.perf_counter() - wall, time.process_time() - processor
    if answer != [case.answer(key)]:
        raise SystemExit(f"{statement} gave {answer}, not {case.answer(key)}.")
    return spent


def report(files: int, costs: dict[str, tuple[Cost, Cost]]) -> Iterator[str]:
    yield f"| Statement | {files:,} files | {files * GROWTH:,} files | Ratio | Ratio of processor time |"
    yield "|---|---|---|---|---|"
    for name, (few, many) in costs.items():
        ratios = f"{many.wall / few.wall:.2f} | {many.processor / few.processor:.2f}"
        yield f"| {name} | {few.wall * 1000:.0f} ms | {many.wall * 1000:.0f} ms | {ratios} |"
