import random
from datetime import datetime
from itertools import pairwise

import pytest
from pyspark.errors import PySparkException

from headrace.errors import HeadraceError
from headrace.lake.changes import changes
from headrace.plans import relations
from headrace.plans.expressions import written
from headrace.query.tables import find_table
from headrace.query.writing.table_write import writing
from headrace.streams import cdc, row_files
from tests.streams.bench import in_order
from tests.streams.cdc_model import expected

EVENT = "id INT, seq INT, op STRING, tier STRING, city STRING"
BASE = {
    "keys": ("id",),
    "sequence_by": written("seq"),
    "deletes": written("op = 'D'"),
    "columns": cdc.Columns(("op", "seq"), excepted=True),
}


def apply(bench, rows, schema=EVENT, **spec):
    with writing(bench.context, ("out",), may_create=True) as write:
        source = relations.sql(rows) if isinstance(rows, str) else relations.rows(schema, rows)
        applied = cdc.apply_changes(write, source, cdc.Spec(**BASE | spec))
        write.commit("MERGE")
    return applied


def snapshot(bench, rows, version, **spec):
    with writing(bench.context, ("out",), may_create=True) as write:
        source = relations.rows("id INT, tier STRING, city STRING", rows)
        applied = cdc.apply_snapshot(write, source, cdc.Spec(("id",), **spec), version)
        write.commit("MERGE")
    return applied


def latest(bench):
    return find_table(bench.context, ("out",), "SELECT").latest()


VARIANTS = {
    "type 1 with truncates": ({"truncates": written("op = 'T'")}, {}),
    "type 1 ignoring NULLs": ({"ignore_nulls": cdc.ALL}, {"ignores_nulls": ("tier", "city")}),
    "type 2": ({"scd_type": 2}, {}),
    "type 2 tracking one column and ignoring its NULLs": (
        {"scd_type": 2, "tracked": cdc.Columns(("tier",)), "ignore_nulls": cdc.Columns(("city",), excepted=True)},
        {"tracked": ("tier",), "ignores_nulls": ("tier",)},
    ),
}


@pytest.mark.parametrize(("seed", "variant"), list(enumerate(VARIANTS)))
def test_any_order_and_batching_of_events_gives_the_rows_of_the_model(bench, monkeypatch, seed, variant):
    """Each of the many keys is a trial of its own."""
    monkeypatch.setattr(row_files, "_MERGED_AT_ONCE", 2)
    monkeypatch.setattr("headrace.streams.cdc.changes._WORTH_PRUNING", 0)
    monkeypatch.setattr("headrace.streams.cdc.events._BUCKETS", 3)
    monkeypatch.setattr(row_files, "_MOST_PASSES", 1 + list(VARIANTS).index(variant) % 2)
    (spec, model), chance = VARIANTS[variant], random.Random(seed)
    events = [
        {
            "id": chance.randrange(60),
            "seq": seq,
            "op": chance.choice("UUUD"),
            "tier": chance.choice(["free", "pro", None]),
            "city": chance.choice(["Oslo", "Riga", None]),
        }
        for seq in range(400)
    ]
    if "truncates" in spec:
        events += [{"id": None, "seq": seq, "op": "T", "tier": None, "city": None} for seq in (150, 250, 330)]
    arrivals = chance.sample(events + chance.sample(events, 50), len(events) + 50)
    ends = [0, *sorted(chance.sample(range(len(arrivals)), 3)), len(arrivals)]
    for number, (start, end) in enumerate(pairwise(ends)):
        monkeypatch.setattr(row_files, "ROWS_AT_A_TIME", (end - start + 1) // 2 if number == seed == 2 else 10**6)
        apply(bench, [tuple(event.values()) for event in arrivals[start:end]], **spec)
        known = list({(event["seq"], event["op"]): event for event in arrivals[:end]}.values())
        assert bench.rows() == in_order(expected(known, spec.get("scd_type", 1), **model))


def test_only_files_with_a_changed_row_are_rewritten_and_a_replay_changes_nothing(bench):
    bench.session.execute("CREATE TABLE out (id INT, tier STRING) TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    for ids in ((1, 5), (2, 6), (9,)):
        apply(bench, [(id, 1, "U", "free", "Oslo") for id in ids])
    second = latest(bench).files[1]
    batch = [(2, 2, "U", "pro", "Oslo"), (6, 2, "D", None, None), (5, 0, "U", "late", "Oslo")]
    assert apply(bench, batch) == cdc.Applied(upserted=1, deleted=1)
    assert apply(bench, batch) == cdc.Applied()
    changed, replayed = changes(latest(bench).path, 4, 5)
    assert (changed.removed, replayed.removed, replayed.added) == ((second,), (), ())
    feed = bench.rows("SELECT id, _change_type FROM table_changes('out', 4)")
    assert feed == [[2, "update_postimage"], [2, "update_preimage"], [6, "delete"]]


def test_a_struct_orders_field_by_field_and_columns_may_come_later(bench):
    spec = {"sequence_by": written("struct(seq, op)"), "scd_type": 2}
    apply(bench, "SELECT 1 AS id, 10 AS seq, 'a' AS op, map('k', 1) AS tags, NULL AS nothing", **spec)
    later = "VALUES (1, 9, 'z', map('k', 0), 'x'), (1, 10, 'b', map('k', 1), NULL), (1, 11, 'D', NULL, NULL)"
    apply(bench, f"SELECT * FROM {later} AS v(id, seq, op, tags, note)", **spec)
    rows = bench.rows("SELECT tags['k'], note, __START_AT, __END_AT FROM out")
    assert rows == [[0, "x", [9, "z"], [10, "a"]], [1, None, [10, "a"], [11, "D"]]]


def test_an_event_may_list_the_columns_that_it_writes(bench):
    rows = [(1, 1, "U", "free", "Oslo", None), (1, 3, "U", None, None, ["City"]), (1, 2, "U", "pro", None, ["tier"])]
    spec = {"columns_to_update": written("changed"), "columns": cdc.Columns(("id", "tier", "city"))}
    apply(bench, rows, EVENT + ", changed ARRAY<STRING>", **spec)
    assert bench.rows() == [[1, "pro", None]]


def test_a_write_that_does_not_commit_leaves_no_memory(bench):
    apply(bench, [(1, 5, "U", "free", None)])
    with writing(bench.context, ("out",)) as write:
        cdc.apply_changes(write, relations.rows(EVENT, [(1, 9, "D", None, None)]), cdc.Spec(**BASE))
    apply(bench, [(1, 6, "U", "pro", None)])
    assert bench.rows() == [[1, "pro", None]]


def test_new_events_continue_a_history_that_statements_have_edited(bench, session):
    apply(bench, [(1, 1, "U", "erased", None), (2, 1, "U", "free", "Oslo")], scd_type=2)
    session.execute("DELETE FROM out WHERE id = 1")
    session.execute("UPDATE out SET city = 'hidden'")
    session.execute("INSERT INTO out VALUES (3, 'own', NULL, 1, NULL), (4, 'own', NULL, 1, NULL)")
    apply(bench, [(key, 2, "U", "pro", None) for key in (1, 2, 3)], scd_type=2)
    apply(bench, [(4, 3, "D", None, None)], scd_type=2)
    assert bench.rows() == in_order(
        [
            *([key, "pro", None, 2, None] for key in (1, 2, 3)),
            [2, "free", "hidden", 1, 2],
            [3, "own", None, 1, 2],
            [4, "own", None, 1, 3],
        ]
    )


def test_bad_events_and_flows_are_named_and_change_nothing(bench):
    good = (1, 1, "U", "free", "Oslo")
    apply(bench, [good], scd_type=2)
    for name, row, spec in [
        ("AUTO_CDC_NULL_SEQUENCE", (1, None, "U", None, None), {}),
        ("AUTO_CDC_NULL_KEY", (None, 2, "U", None, None), {}),
        ("AUTO_CDC_FLOW_CHANGED", good, {"keys": ("id", "city")}),
        ("AUTO_CDC_FLOW_CHANGED", good, {"tracked": cdc.Columns(("tier",))}),
        ("AUTO_CDC_FLOW_CHANGED", good, {"scd_type": 1}),
        ("AUTO_CDC_INVALID_FLOW", good, {"truncates": written("op = 'T'")}),
        ("UNRESOLVED_COLUMN.WITH_SUGGESTION", good, {"keys": ("idd",)}),
    ]:
        with pytest.raises((HeadraceError, PySparkException), match=name):
            apply(bench, [row], **{"scd_type": 2} | spec)
    assert latest(bench).version == 0


def test_snapshots_are_compared_with_the_current_rows(bench):
    spec = {"scd_type": 2, "tracked": cdc.Columns(("tier",))}
    snapshot(bench, [(1, "free", "Oslo"), (2, "free", "Riga"), (3, "free", None), (4, None, None)], 1, **spec)
    snapshot(bench, [(1, "pro", "Oslo"), (2, "free", "Turku"), (4, None, None)], 2, **spec)
    assert bench.rows() == [
        [1, "free", "Oslo", 1, 2],
        [1, "pro", "Oslo", 2, None],
        [2, "free", "Turku", 1, None],
        [3, "free", None, 1, 2],
        [4, None, None, 1, None],
    ]
    assert cdc.snapshot_version(latest(bench)) == 2
    for name, rows, version in [
        ("OUT_OF_ORDER", [], 2),
        ("VERSION_TYPE", [], "3"),
        ("DUPLICATE", [(1, "", "")] * 2, 3),
    ]:
        with pytest.raises(HeadraceError, match=name):
            snapshot(bench, rows, version, **spec)


def test_a_snapshot_of_type_1_becomes_the_table(bench):
    snapshot(bench, [(1, "free", None), (2, "free", None), (3, "free", None)], datetime(2024, 1, 1))
    assert snapshot(bench, [(1, "pro", None), (3, "free", None), (4, "free", None)], None) == cdc.Applied(2, 1)
    assert bench.rows("SELECT id, tier FROM out") == [[1, "pro"], [3, "free"], [4, "free"]]
