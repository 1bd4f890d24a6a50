"""Seeded trials: however the input is batched, and wherever a run is cut short, the tables are the same."""

import random
import shutil
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from pyspark.sql import functions as F

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.lake import log
from headrace.query.tables import find_table
from headrace.query.writing import compact
from headrace.session import open_session
from headrace.streams import (
    Backlog,
    FunctionSink,
    TableSink,
    backlog_of,
    checkpoint,
    reset,
    row_files,
    run_available,
    stored_schemas,
    stream_schema,
)
from headrace.streams.frames import frame_of
from tests.streams.bench import Bench, in_order

COPY = "SELECT id FROM STREAM read_files('/Volumes/main/raw/in', format => 'json', schema => 'id INT')"


class Killed(BaseException):
    pass


def kill_at(monkeypatch, number):
    """Ends the run just before, or just after, one of its durable writes."""
    seen = iter(range(10**6))

    def guarded(write):
        def call(*arguments):
            if next(seen) == number:
                raise Killed
            write(*arguments)
            if next(seen) == number:
                raise Killed

        return call

    monkeypatch.setattr(checkpoint, "write_new", guarded(checkpoint.write_new))
    monkeypatch.setattr(log, "write_commit", guarded(log.write_commit))


@pytest.mark.parametrize("seed", range(2))
def test_any_batching_gives_the_tables_of_the_model(bench, monkeypatch, seed):
    monkeypatch.setattr(row_files, "_MERGED_AT_ONCE", 2)
    monkeypatch.setattr(row_files, "ROWS_AT_A_TIME", 60 if seed else 10**6)
    chance = random.Random(seed)
    # No event is later than the watermark allows, and some come twice.
    events = [(chance.randrange(3), 60 * number + chance.randrange(240)) for number in range(120)]
    events = [event for event in events for _ in range(chance.choice([1, 1, 2]))]
    source = bench.loader("k INT, s BIGINT", maxFilesPerTrigger=str(1 + seed))
    timed = source.select("k", F.timestamp_seconds(F.col("s") + 86_400).alias("at")).withWatermark("at", "5 minutes")
    windows = timed.dropDuplicates().groupBy("k", F.window("at", "10 minutes")).count()
    queries = {
        "windows": windows.select("k", F.unix_seconds("window.end").alias("ends"), "count"),
        "totals": source.groupBy("k").agg(F.sum("s").alias("total"), F.max("s").alias("most")),
    }
    ends = [0, *sorted(chance.sample(range(1, len(events)), 2)), len(events)]
    for number, (start, end) in enumerate(pairwise(ends)):
        bench.land(f"{number}.json", [{"k": k, "s": s} for k, s in events[start:end]])
        if end == len(events) or chance.random() < 0.5:
            for name, query in queries.items():
                bench.run(query, name)
    watermark = max(s for _, s in events) - 300
    counts = Counter((k, s // 600 * 600 + 600) for k, s in set(events))
    closed = [[k, end + 86_400, count] for (k, end), count in counts.items() if end <= watermark]
    assert bench.rows("SELECT * FROM windows") == in_order(closed)
    by_key = {k: [s for key, s in events if key == k] for k in range(3)}
    assert bench.rows("SELECT * FROM totals") == [[k, sum(values), max(values)] for k, values in by_key.items()]


def test_a_run_cut_short_at_any_write_leaves_each_input_once(bench, monkeypatch):
    query = bench.loader("id INT").groupBy().agg(F.count("*").alias("n"), F.sum("id").alias("total"))
    bench.land("0.json", [{"id": 0}])
    bench.run(query)
    for number in range(6):
        bench.land(f"{number + 1}.json", [{"id": 1 << number}])
        with monkeypatch.context() as patches:
            kill_at(patches, number)
            with pytest.raises(Killed):
                bench.run(query)
        bench.run(query)
    assert bench.rows() == [[7, 63]]


def test_a_function_is_given_the_same_batch_again(bench):
    given = []

    def note(rows, batch_id):
        given.append((batch_id, [row.id for row in frame_of(bench.spark, rows).collect()]))
        if len(given) == 1:
            raise Killed

    bench.land("1.json", [{"id": 1}])
    with pytest.raises(Killed):
        list(run_available(bench.context, bench.stream(COPY), FunctionSink(note)))
    bench.land("2.json", [{"id": 2}])
    list(run_available(bench.context, bench.stream(COPY), FunctionSink(note)))
    assert given == [(0, [1]), (0, [1]), (1, [2])]


def test_nothing_new_starts_no_engine_and_a_moved_home_loads_nothing_twice(bench, tmp_path):
    bench.land("1.json", [{"id": 1}])
    bench.run(COPY)
    bench.run("SELECT * FROM STREAM out", "next")
    moved = Home(shutil.copytree(bench.context.home.root, tmp_path / "moved"))
    with open_session(moved) as session:
        assert Bench(session).run(COPY) == Bench(session).run("SELECT * FROM STREAM out", "next") == []
        assert not session.context.engine._connected


def test_a_checkpoint_is_one_query_s_and_must_not_be_behind_its_table(bench, tmp_path):
    stream, context = bench.stream(COPY), bench.context
    bench.land("1.json", [{"id": 1}])
    running = run_available(context, stream, TableSink(("out",)))
    next(running)
    with pytest.raises(HeadraceError, match="CONCURRENT_QUERY"):
        bench.run(COPY)
    running.close()
    old = shutil.copytree(stream.checkpoint, tmp_path / "old")
    bench.land("2.json", [{"id": 2}])
    bench.run(COPY)
    for _ in range(2):
        with pytest.raises(HeadraceError, match="BEHIND_TABLE"):
            list(run_available(context, replace(stream, checkpoint=old), TableSink(("out",))))
    (stream.checkpoint / "headrace.json").write_text("{")
    with pytest.raises(HeadraceError, match="DAMAGED"):
        bench.run(COPY)
    reset(stream.checkpoint)
    assert [progress.input_rows for progress in bench.run(COPY)] == [2]


def test_a_checkpoint_that_is_behind_is_refused_also_after_a_kill(bench, monkeypatch, tmp_path):
    """The table has another batch under the next number, which must not pass for the one that was planned."""
    bench.land("1.json", [{"id": 1}])
    bench.run(COPY)
    stream = bench.stream(COPY)
    restored = replace(stream, checkpoint=shutil.copytree(stream.checkpoint, tmp_path / "old"))
    bench.land("2.json", [{"id": 2}])
    bench.run(COPY)
    bench.land("3.json", [{"id": 3}])
    with monkeypatch.context() as patches, pytest.raises((Killed, HeadraceError)):
        kill_at(patches, 1)
        list(run_available(bench.context, restored, TableSink(("out",))))
    with pytest.raises(HeadraceError, match="BEHIND_TABLE"):
        list(run_available(bench.context, restored, TableSink(("out",))))


def test_a_copy_of_a_checkpoint_does_not_take_another_batch_for_the_one_that_it_planned(bench, tmp_path):
    bench.land("1.json", [{"id": 1}])
    bench.run(COPY)
    bench.land("2.json", [{"id": 2}])
    with pytest.raises(ZeroDivisionError):
        bench.run(COPY, load=lambda *_: 1 / 0)
    stream = bench.stream(COPY)
    restored = replace(stream, checkpoint=shutil.copytree(stream.checkpoint, tmp_path / "old"))
    bench.land("3.json", [{"id": 3}])
    bench.run(COPY)
    with pytest.raises(HeadraceError, match="BEHIND_TABLE"):
        list(run_available(bench.context, restored, TableSink(("out",))))
    assert bench.rows() == [[1], [2], [3]]


def test_asking_about_a_stream_writes_nothing_and_sees_the_stored_schema(bench):
    bench.land("1.json", [{"id": 1}])
    stream = bench.stream(bench.loader())
    assert stream_schema(bench.context, stream).names == ["id", "_rescued_data"]
    assert backlog_of(bench.context, stream) == Backlog(files=1, bytes=9)
    assert not stream.checkpoint.exists()
    bench.run(bench.loader())
    bench.land("2.json", [{"other": 1}])
    with stored_schemas(stream.checkpoint):
        assert bench.loader().columns == ["id", "_rescued_data"]


def test_small_files_are_compacted_without_a_stream_downstream_noticing(bench, monkeypatch):
    monkeypatch.setattr(compact, "_FILES_PER_TIER", 3)
    for number in range(3):
        bench.land(f"{number}.json", [{"id": number}])
        bench.run(COPY)
        bench.run("SELECT * FROM STREAM out", "next")
    assert len(find_table(bench.context, ("out",), "SELECT").latest().files) == 1
    assert bench.rows("SELECT * FROM next") == [[0], [1], [2]]


def test_progress_tells_backlog_and_watermark(bench):
    for number in (1, 2):
        bench.land(f"{number}.json", [{"at": f"2024-01-01T0{number}:00:00Z"}])
    first, second = bench.run(
        bench.loader("at TIMESTAMP", maxFilesPerTrigger="1").withWatermark("at", "1 hour").distinct()
    )
    assert (first.backlog.files, second.backlog.files, second.output_rows) == (1, 0, 1)
    assert second.watermark == datetime(2024, 1, 1, tzinfo=UTC)
