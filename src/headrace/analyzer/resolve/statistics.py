"""`describe`, `summary`, `crosstab`, `cov`, `corr`, `freqItems` and `randomSplit` of a DataFrame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import field_of, struct_of
from headrace.analyzer.functions.table import Call, call, function_of
from headrace.analyzer.naming import column_name
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import DISTINCT, Expr, WindowFrame, column_for, literal, name, over, sort_key
from headrace.analyzer.resolve.distinct import refuse_collated
from headrace.analyzer.resolve.expressions import resolve
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.grouping import Groups
from headrace.analyzer.resolve.pivots import distinct_texts
from headrace.analyzer.resolve.projection import Item, computed, item_for
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.types.kinds import DOUBLE, LONG, STRING, is_orderable
from headrace.errors import HeadraceError
from headrace.plans.names import split_name

_DRAWS = 1 << 40


def statistic(node: u.Statistic, source: Frame, scope: Scope) -> Frame:
    site = Call(scope.session, "cast", ())
    values = [resolve(name(*split_name(each)), scope) for each in node.columns] or [c.ref for c in source.columns]
    site.args, keys = values, []
    if node.kind == "summary":
        items = [_summary([value for value in values if value.has(t.NumericType, t.StringType)], node.statistics, site)]
    elif node.kind == "crosstab":
        key, label = (call("coalesce", site.written_cast(value, STRING), "null") for value in values)
        counts = [
            (each or "", call("count", call("when", call("==", label, each), 1)))
            for each in distinct_texts(label, source, scope)
        ]
        keys = [key]
        items = [item_for(key, ["_".join(node.columns)]), *(item_for(n, [each.replace("`", "")]) for each, n in counts)]
    else:
        # Unlike the functions of those names, these take NULL as zero.
        numbers = (call("coalesce", site.cast(site.taken(at, t.NumericType), DOUBLE), 0.0) for at in (0, 1))
        result = call("corr" if node.kind == "corr" else "covar_samp", *numbers)
        items = [item_for(call("coalesce", result, float("nan") if node.kind == "corr" else 0.0), [node.kind])]
    groups = Groups(source.rows, keys, None, scope)
    items = [item.having(groups.over(item.value)) for item in items]
    return Frame(computed(groups.operator(), items, scope.session), (c for item in items for c in item.columns))


def frequent_items(node: u.FrequentItems, source: Frame, scope: Scope) -> Frame:
    """Spark keeps 1 / support candidates, among which are all that are frequent enough. These are the most frequent."""
    if not 1e-4 <= node.support <= 1:
        raise HeadraceError("REQUIREMENT_FAILED", f"The support must be in [1e-4, 1], and is {node.support}.")
    rows: o.Operator = o.ONE_ROW
    columns = []
    for each in node.columns:
        column = refuse_collated(resolve(name(*split_name(each)), scope), "`freqItems`")
        counting, (value,) = o.computed(source.rows, [column])
        count, boxed = column_for(counted := call("count", 1)), struct_of([("value", value.ref)])
        counts = o.Sort(o.Aggregate(counting, (value,), ((count, counted),)), (sort_key(count.ref, False),))
        boxes = column_for(listed := call("collect_list", boxed))  # A bare NULL would be left out.
        top = o.Aggregate(o.Limit(counts, int(1 / node.support)), (), ((boxes, listed),))
        unboxed = function_of([boxed.type], partial(field_of, field=t.StructField("value", value.type)))
        items, (found,) = o.computed(top, [call("transform", boxes.ref, unboxed)])
        rows = o.Join(rows, items)
        columns.append(found.having(name=f"{each}_freqItems", nullable=False))
    return Frame(rows, columns)


def random_split(node: u.RandomSplit, source: Frame, scope: Scope) -> Frame:
    """A row draws by its place among the sorted rows, so that the splits share none in whatever order rows come."""
    site = Call(scope.session, "cast", ())
    keys = [c.ref if is_orderable(c.type) else site.written_cast(c.ref, STRING) for c in source.columns]
    place = over(call("row_number"), (), map(sort_key, keys or [literal(0)]), WindowFrame("rows", None, literal(0)))
    rows, (placed,) = o.computed(source.rows, [place])
    draw = call("&", call("xxhash64", placed.ref, literal(node.seed, LONG)), literal(_DRAWS - 1, LONG))
    lower, upper = (literal(round(bound * _DRAWS), LONG) for bound in (node.lower, node.upper))
    return source.over(o.Filter(rows, (call(">=", draw, lower), call("<", draw, upper))))


def _summary(values: Sequence[Expr], statistics: Sequence[str], site: Call) -> Item:
    def row(statistic: str) -> Expr:
        cells = (site.written_cast(_cell(statistic.lower(), value, site), STRING) for value in values)
        return struct_of([("summary", literal(statistic)), *((f"c{at}", cell) for at, cell in enumerate(cells))])

    return item_for(call("inline", call("array", *map(row, statistics))), ["summary", *map(column_name, values)])


def _cell(statistic: str, value: Expr, site: Call) -> Expr:
    number = site.written_cast(value, DOUBLE, "try_cast") if value.type == STRING else value
    if statistic in ("count_distinct", "approx_count_distinct"):
        return call("count", value, value=DISTINCT)
    if statistic in ("count", "min", "max", "mean", "stddev"):
        return site.apply(statistic, number if statistic in ("mean", "stddev") else value)
    share = statistic.removesuffix("%")
    if share == statistic or not share.replace(".", "", 1).isdecimal() or float(share) > 100:
        message = f"{statistic} is not a statistic or a percentile from 0% to 100%."
        raise HeadraceError("INVALID_PARAMETER_VALUE", message)
    number = site.cast(number, DOUBLE) if number.has(t.DecimalType) else number
    return site.apply("percentile_approx", number, float(share) / 100)
