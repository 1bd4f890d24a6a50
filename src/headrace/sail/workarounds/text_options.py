"""The options of the functions that parse and write JSON and CSV. Sail ignores those that it lacks."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    TIMESTAMP,
    TIMESTAMP_NTZ,
)
from headrace.errors import MALFORMED
from headrace.sail.build import (
    SESSION,
    call,
    cast,
    failure,
)
from headrace.sail.workarounds import date_patterns, legacy_dates
from headrace.sail.workarounds.casts import converted_or_null

#: By the name of a type: the option that gives its format.
#: Spark's default. The offset has seconds only where a zone's had, before standard time.
WRITTEN_TIMESTAMP = "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX"
FORMATS = {"date": "dateformat", "timestamp": "timestampformat", "timestamp_ntz": "timestampntzformat"}


def options_of(term: Expr, position: int) -> dict[str, str]:
    """By lower-case name."""
    given = term.args[position:]
    texts = [part.text for options in given for part in options.args]
    if None in texts or any(options.op != "map" for options in given):
        raise needs_spark(f"`{term.op}` with options that are not a map of string literals")
    return {str(key).lower(): str(value) for key, value in zip(texts[::2], texts[1::2], strict=False)}


def is_on(options: Mapping[str, str], name: str, default: bool = False) -> bool:
    return options.get(name.lower(), str(default)).lower() == "true"


def refuse_options(term: Expr, options: Mapping[str, str], names: str = "") -> None:
    """Those named, unless they are `false`; a language other than English; and a zone other than the session's."""
    refused = [name for name in names.split() if options.get(name.lower(), "false").lower() != "false"]
    if not options.get("locale", "en").lower().startswith("en"):
        refused.append("locale")
    if "timezone" in options and options["timezone"] != SESSION.get().time_zone:
        refused.append("timeZone")
    if refused:
        raise needs_spark(f"the option `{refused[0]}` of `{term.op}`")


def moment_of_text(text: Expr, to: t.DataType, options: Mapping[str, str], *, is_strict: bool = False) -> Expr:
    """A date or timestamp, in the format that the options give for its type."""
    if (pattern := options.get(FORMATS[to.typeName()])) is None:
        # Unlike a cast, the parsers take no zone after a TIMESTAMP_NTZ.
        is_zoned = call("rlike", text, r":[0-9.]+ ?(?:[+-][0-9]|[A-Za-z])")
        moment = converted_or_null(call("when", call("not", is_zoned), text) if to == TIMESTAMP_NTZ else text, to)
    else:
        parsed = call("try_to_timestamp", text, pattern).known_as(TIMESTAMP)
        if SESSION.get().setting(legacy_dates.POLICY) == "legacy" and to != TIMESTAMP_NTZ:
            parsed = legacy_dates.parsed(parsed)
        parsed = date_patterns.parsed(parsed).known_as(TIMESTAMP)
        moment = parsed if to == TIMESTAMP else cast(parsed, to)
    if not is_strict:
        return moment
    is_bad = call("and", call("isnotnull", text), call("isnull", moment))
    return call("when", is_bad, failure(MALFORMED, "The mode FAILFAST met ", text), moment)
