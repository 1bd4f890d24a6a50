"""AUTO CDC of a few scattered keys into a large table, with deletion vectors and without."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from headrace.plans import relations
from headrace.plans.expressions import written
from headrace.query.writing.table_write import writing
from headrace.session import Session
from headrace.streams import cdc

KEYS = 100
_SPEC = cdc.Spec(("id",), sequence_by=written("seq"), deletes=written("seq = 2 AND id % 10 = 0"))
_EVENTS = "SELECT id, {seq} AS seq, md5(string(id + {seq})) AS note, id % 1000 AS amount FROM ({ids})"


@dataclass(frozen=True)
class Batch:
    written_bytes: int
    seconds: float
    #: Of a query over the whole table afterwards.
    read_seconds: float
    answer: list[dict[str, object]]


def run(session: Session, rows: int) -> dict[bool, Batch]:
    found = {marks: _batch(session, rows, marks) for marks in (False, True)}
    if found[True].answer != found[False].answer:
        raise SystemExit(f"With deletion vectors the table has {found[True].answer}, not {found[False].answer}.")
    return found


def _batch(session: Session, rows: int, marks: bool) -> Batch:
    table = f"target_{marks}"
    session.execute(
        f"""CREATE TABLE {table} (id BIGINT, seq INT, note STRING, amount BIGINT)
        TBLPROPERTIES (delta.enableDeletionVectors = {marks}, delta.enableChangeDataFeed = true)"""
    )
    folder = Path(session.execute(f"DESCRIBE DETAIL {table}")["location"][0].as_py())
    _apply(session, table, _EVENTS.format(seq=1, ids=f"SELECT id FROM range({rows})"))
    before, began = set(folder.rglob("*")), time.perf_counter()
    _apply(session, table, _EVENTS.format(seq=2, ids=f"SELECT id * {rows // KEYS} + id AS id FROM range({KEYS})"))
    applied = time.perf_counter()
    answer = session.execute(f"SELECT count(*), sum(seq), sum(crc32(note)), sum(id * seq) FROM {table}").to_pylist()
    read = time.perf_counter()
    size = sum(file.stat().st_size for file in folder.rglob("*") if file not in before and file.is_file())
    return Batch(size, applied - began, read - applied, answer)


def _apply(session: Session, table: str, events: str) -> None:
    with writing(session.context, (table,)) as write:
        cdc.apply_changes(write, relations.sql(events), _SPEC)
        write.commit("MERGE")


def report(rows: int, batches: dict[bool, Batch]) -> Iterator[str]:
    yield f"| {KEYS} keys into {rows:,} rows | Written | The batch | A full read afterwards |"
    yield "|---|---|---|---|"
    for marks, batch in batches.items():
        times = f"{batch.seconds:.2f} s | {batch.read_seconds:.2f} s"
        yield f"| {'With' if marks else 'Without'} deletion vectors | {batch.written_bytes / 1e6:.3f} MB | {times} |"
