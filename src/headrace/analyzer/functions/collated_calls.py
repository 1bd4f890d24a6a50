"""Calls with an argument that has a collation. A function that is not listed here is left to Spark."""

from __future__ import annotations

from collections.abc import Callable

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import element_of
from headrace.analyzer.functions.comparison_keys import key_of, lower_case
from headrace.analyzer.functions.predicates import COMPARISONS, branches
from headrace.analyzer.functions.table import ANY, Args, Call, Function, call, checked_call, function_of
from headrace.analyzer.plan.expressions import CAN_FAIL, DISTINCT, Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.collations import COLLATED, common_collation, holds_strings, plain, retyped
from headrace.analyzer.types.kinds import STRING
from headrace.errors import HeadraceError
from headrace.plans.collations import (
    LOWER_CASE,
    Collation,
    collation_named,
    collations_in,
    has_collated_keys,
    has_collation,
    with_collation,
)
from headrace.plans.types import contains_type

#: Their rules call other functions, or only look at the type.
_IN_OTHER_TERMS = """between nvl ifnull nvl2 string typeof collation collate grouping grouping_id
    likeany likeall notlikeany notlikeall ilikeany ilikeall notilikeany notilikeall"""
#: These move values without looking at them, and keep their types.
_MOVING = """struct named_struct get array_item slice flatten shuffle array_compact array_repeat arrays_zip map_keys
    map_values map_entries transform filter aggregate zip_with first last any_value collect_list nth_value explode
    explode_outer posexplode posexplode_outer inline inline_outer element_at try_element_at map map_from_arrays"""
#: The same, once the arguments have one collation.
_MERGING = "when if iff coalesce array array_append array_prepend array_insert lag lead"
#: The result has the collation of the first argument.
_LIKE_THE_FIRST = """substring left right repeat reverse make_valid_utf8 validate_utf8 try_validate_utf8
    sentences hex format_string"""
#: The result has the collation of all the arguments together.
_JOINING = "concat concat_ws elt lpad rpad overlay array_join mask listagg"
#: The collation has no part in the result. Nor has it where a string is cast to what the function takes.
_UNCONCERNED = """isnull isnotnull size array_size exists forall length bit_length octet_length ascii soundex encode
    unbase64 to_binary try_to_binary is_valid_utf8 luhn_check format_number quote unhex conv to_json to_csv to_date
    try_to_date to_timestamp try_to_timestamp unix_timestamp to_unix_timestamp parse_json try_parse_json raise_error
    int bigint smallint tinyint double float decimal boolean date timestamp binary json_array_length"""
#: Each with the position of the argument whose trailing spaces a collation with RTRIM leaves out.
_SEARCHING = {
    **{"contains": (0, 1), "startswith": (0, 1), "endswith": (0, 1), "instr": (1,), "locate": (0,)},
    **{"substring_index": (1,), "split_part": (1,), "replace": (), "translate": ()},
}
_WITH_PATTERN = "rlike regexp_replace regexp_extract regexp_extract_all regexp_substr regexp_count regexp_instr split"
#: The one letter whose lower-case form is two code points, so that a search could match half of it.
_DOTTED_I = "\u0130"


def apply_collated(function: Function, site: Call) -> Expr:
    if function.name in _IN_OTHER_TERMS.split():
        return checked_call(function, site)
    rule = _RULES.get(function.name)
    collated = (at for at, arg in enumerate(site.args) if has_collation(arg.type))
    if not any(_takes_text(function, at) for at in collated):
        rule = _unconcerned
    if rule is None or (result := rule(function, site)) is None:
        names = sorted({name for arg in site.args if has_collation(arg.type) for name in collations_in(arg.type)})
        raise needs_spark(f"this call of `{site.name}` under the collation {' and '.join(names)}")
    return result


def _takes_text(function: Function, position: int) -> bool:
    takes = function.takes[min(position, len(function.takes) - 1)]
    kinds = takes if isinstance(takes, tuple) else (takes,)
    return any(kind in (ANY, t.ArrayType, t.MapType, t.StructType, STRING, t.ArrayType(STRING)) for kind in kinds)


def _over(function: Function, site: Call, args: Args) -> Expr:
    return checked_call(function, Call(site.session, site.name, args, site.value))


def _unconcerned(function: Function, site: Call) -> Expr:
    return _over(function, site, [arg if arg.op == "lambda" else plain(arg) for arg in site.args])


def _unified(site: Call, *, compares: bool = True) -> None:
    """Gives one collation to the arguments that hold strings."""
    positions = branches(len(site.args)) if site.name == "when" else range(len(site.args))
    texts = {at: site.args[at] for at in positions if holds_strings(site.args[at])}
    if any(len(set(collations_in(text.type))) > 1 for text in texts.values()):
        if len({text.type.simpleString() for text in texts.values()}) > 1:
            raise needs_spark(f"`{site.name}` of structs or maps whose collations differ")
        return
    if (name := common_collation(list(texts.values()))) is None:
        if not compares:
            raise needs_spark(f"`{site.name}` of columns whose collations differ")
        message = f"The operands of `{site.name}` have different collations. Choose one with COLLATE."
        raise HeadraceError("INDETERMINATE_COLLATION_IN_EXPRESSION", message)

    def converted(text: Expr) -> Expr:
        result = retyped(text, with_collation(text.type, name))
        return result.shown_as(f"'{text.text}' collate {name}") if text.text is not None and result != text else result

    site.args = [converted(arg) if at in texts else arg for at, arg in enumerate(site.args)]


def _collation(site: Call) -> Collation:
    return collation_named(next(name for arg in site.args for name in collations_in(arg.type)))


def _as_named(result: Expr, function: Function, site: Call) -> Expr:
    """Also checks the arguments, as they would be without a collation."""
    named = _unconcerned(function, site)
    return result.shown_as(named.shown or named)


def _moving(function: Function, site: Call) -> Expr | None:
    is_lookup = function.name.endswith("element_at") and site.args[0].has(t.MapType)
    if is_lookup and has_collation(site.args[1].type):
        site.args = [site.args[0], plain(site.args[1])]
    kind = checked_call(function, site).type
    return None if has_collated_keys(kind) else retyped(_unconcerned(function, site), kind)


def _merging(function: Function, site: Call) -> Expr | None:
    _unified(site, compares=False)
    return _moving(function, site)


def _with_collation_of_text(result: Expr, site: Call) -> Expr | None:
    if contains_type(result.type, (t.StructType, t.MapType)):
        return None
    return retyped(result, with_collation(result.type, _collation(site).name))


def _like_the_first(function: Function, site: Call) -> Expr | None:
    result = _unconcerned(function, site)
    return _with_collation_of_text(result, site) if holds_strings(site.args[0]) else result


def _cased(function: Function, site: Call) -> Expr | None:
    """A language may have cases of its own."""
    return _like_the_first(function, site) if _collation(site).base not in ("tr", "el", "nl") else None


def _joining(function: Function, site: Call) -> Expr | None:
    _unified(site, compares=False)
    return None if site.value == DISTINCT else _with_collation_of_text(_unconcerned(function, site), site)


def _measuring(function: Function, site: Call) -> Expr:
    _unified(site, compares=False)
    return _unconcerned(function, site)


def _comparing(function: Function, site: Call) -> Expr | None:
    _unified(site)
    if not all(holds_strings(arg) or arg.is_null for arg in site.args):
        return _unconcerned(function, site) if len(site.args) == 2 else None
    return _over(function, site, list(map(key_of, site.args)))


def _counting(function: Function, site: Call) -> Expr:
    return _over(function, site, list(map(key_of, site.args)))


def _least(function: Function, site: Call) -> Expr:
    _unified(site)

    values = site.unified(site.args, promotes_strings=False)
    chosen = values[0]
    for value in values[1:]:  # Of equal ones, the first.
        is_better = site.apply("<" if function.name == "least" else ">", value, chosen)
        chosen = site.apply("when", call("coalesce", is_better, call("isnull", chosen)), value, chosen)
    return _as_named(chosen, function, site)


def _extreme(function: Function, site: Call) -> Expr:
    value, key, *more = site.args if site.args[1:] else [*site.args] * 2
    result = site.apply(function.name.removesuffix("_by") + "_by", plain(value), key_of(key), *more)
    return _as_named(result.known_as(t.ArrayType(value.type) if more else value.type), function, site)


def _nullif(function: Function, site: Call) -> Expr:
    result = site.apply("when", site.apply("==", *site.args), None, site.args[0])
    return _as_named(result, function, site)


def _of_arrays(function: Function, site: Call) -> Expr:
    _unified(site)
    array, other = site.args[0], site.args[-1]

    def holds(values: Expr, sought: Expr) -> Expr:
        return site.apply(
            "exists", values, function_of([element_of(values.type)], lambda each: site.apply("<=>", each, sought))
        )

    def kept(values: Expr, test: Callable[[Expr], Expr]) -> Expr:
        return site.apply("filter", values, function_of([element_of(values.type)], test))

    def distinct(values: Expr) -> Expr:
        def is_first(each: Expr, at: Expr) -> Expr:
            return call("not", holds(site.apply("slice", values, 1, at), each))

        return site.apply("filter", values, function_of([element_of(values.type), t.IntegerType()], is_first))

    match function.name:
        case "array_distinct":
            result = distinct(array)
        case "array_union":
            result = distinct(site.apply("concat", array, other))
        case "array_intersect":
            result = kept(distinct(array), lambda each: holds(other, each))
        case "array_except":
            result = kept(distinct(array), lambda each: call("not", holds(other, each)))
        case "array_remove":
            result = kept(array, lambda each: call("not", site.apply("<=>", each, other)))
        case _:
            return _over(function, site, list(map(key_of, site.args)))
    return _as_named(site.apply("when", call("isnotnull", other), result), function, site)


def _searching(function: Function, site: Call) -> Expr | None:
    _unified(site)
    collation, name = _collation(site), function.name
    if collation.is_icu or (collation.ignores_trailing_spaces and name not in _SEARCHING):
        return None
    trimmed = _SEARCHING[name] if collation.ignores_trailing_spaces else ()
    args = [
        site.apply("rtrim", plain(arg)).shown_as(arg) if at in trimmed else plain(arg)
        for at, arg in enumerate(site.args)
    ]
    result = _over(function, site, args)
    if collation.base == LOWER_CASE:
        result = _in_lower_case(result).shown_as(result.shown or result)
    return _with_collation_of_text(result, site)


def _in_lower_case(search: Expr) -> Expr:
    if search.op in ("contains", "startswith", "endswith", "instr"):
        text, sought = search.args
        while sought.op == COLLATED:
            (sought,) = sought.args
        if sought.text is not None and sought.text.isascii():
            return search.having(lower_case(call("replace", text, _DOTTED_I, "\u0307")), literal(sought.text.lower()))
    return Expr("in_lower_case", search.args, search.op, search.type, search.nullable, search.own | CAN_FAIL)


def _trimming(function: Function, site: Call) -> Expr | None:
    return _searching(function, site) if site.args[1:] else _like_the_first(function, site)


def _in_set(function: Function, site: Call) -> Expr:
    _unified(site)
    sought, listed = (site.cast(arg, t.StringType(_collation(site).name)) for arg in site.args)
    members = retyped(call("split", plain(listed), ",", -1), t.ArrayType(sought.type))
    return _as_named(site.cast(site.apply("array_position", members, sought), t.IntegerType()), function, site)


def _matching(function: Function, site: Call) -> Expr | None:
    """The text's collation counts, whatever the pattern's is."""
    text, pattern, *more = map(plain, site.args)
    if not text.has(t.StringType) or site.args[0].type != t.StringType(LOWER_CASE):
        return None
    if function.name in ("like", "ilike"):
        return _as_named(site.apply("ilike", text, pattern, *more), function, site)
    if function.name == "split" and not pattern.text:
        return None
    pattern = call("concat", "(?iu)", pattern) if pattern.text is None else literal(f"(?iu){pattern.text}")
    result = _as_named(_over(function, site, [text, pattern, *more]), function, site)
    return _with_collation_of_text(result, site)


_RULES: dict[str, Callable[[Function, Call], Expr | None]] = {
    name: rule
    for names, rule in {
        _MOVING: _moving,
        _MERGING: _merging,
        _LIKE_THE_FIRST: _like_the_first,
        "upper lower": _cased,
        _JOINING: _joining,
        "levenshtein": _measuring,
        _UNCONCERNED: _unconcerned,
        " ".join((*COMPARISONS, "in")): _comparing,
        "count approx_count_distinct": _counting,
        "least greatest": _least,
        "min max min_by max_by": _extreme,
        "nullif": _nullif,
        "array_distinct array_union array_intersect array_except array_remove": _of_arrays,
        "array_contains array_position arrays_overlap": _of_arrays,
        " ".join(_SEARCHING): _searching,
        "trim ltrim rtrim btrim": _trimming,
        "find_in_set": _in_set,
        f"like ilike {_WITH_PATTERN}": _matching,
    }.items()
    for name in names.split()
}
