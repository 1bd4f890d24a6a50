"""What the session's settings mean for one node of a plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Aggregate, Relation

from headrace.plans import expressions as e
from headrace.plans import relations, walk
from headrace.plans.sql_settings import ORDER_BY_ORDINAL
from headrace.query.settings import Settings

if TYPE_CHECKING:
    from headrace.conf.settings import Refused

_OPERATIONS = {
    **dict.fromkeys(("show_string", "html_string"), "show"),
    **dict.fromkeys(("join", "lateral_join"), "joins"),
    "aggregate": "groupBy",
    "map_partitions": "mapInPandas and mapInArrow",
    "common_inline_user_defined_table_function": "table functions in Python",
    "with_watermark": "watermarks",
}
_WITH_TOTALS = (Aggregate.GROUP_TYPE_ROLLUP, Aggregate.GROUP_TYPE_CUBE, Aggregate.GROUP_TYPE_GROUPING_SETS)


def apply_settings(node: Relation, settings: Settings) -> None:
    """Fills in the default format, and turns ordinals into constants. Raises if a refused setting bears on the node."""
    if node.read.HasField("data_source") and not node.read.data_source.format:
        default = settings.own("spark.sql.sources.default") or ""
        node.read.data_source.format = "" if default == "delta" else default
    if settings.refused:
        _check(node, [found for found in settings.in_force() if not found.spark_follows])
    if node.HasField("sort") and settings.is_off(ORDER_BY_ORDINAL):
        for key in node.sort.order:
            if key.child.literal.HasField("integer"):
                key.child.CopyFrom(e.cast(key.child, t.IntegerType()))


def check_followed_by_embedded(plan: Relation, in_force: Sequence[Refused]) -> None:
    """Raises if a setting that only Apache Spark follows bears on the plan."""
    if of_spark := [found for found in in_force if found.spark_follows]:
        for node in walk.subtree(plan):
            _check(node, of_spark)


def _operations(node: Relation) -> Iterator[str]:
    yield "queries"
    yield _OPERATIONS.get(node.WhichOneof("rel_type") or "", "queries")
    if node.aggregate.group_type in _WITH_TOTALS:
        yield "grouping sets"
    if node.HasField("read") and node.read.data_source.format.lower() in ("", "delta"):
        yield "reading tables"


def _check(node: Relation, refused: Sequence[Refused]) -> None:
    """A statement's text has been through `under_settings`, which cannot tell what the engine follows."""
    if node.HasField("local_relation"):  # What SET and RESET give can always be shown.
        return
    strings = " ".join(value.expression_string.expression for value in walk.expressions(node))
    for found in refused:
        for operation in filter(found.refusal.covers, _operations(node)):
            raise found.error(operation)
        text = f"{strings} {relations.sql_in(node).query}" if found.spark_follows else strings
        if words := found.refusal.found_in(text):
            raise found.error(f"SQL with `{words}`")
