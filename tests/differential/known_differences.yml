# Cases in which Headrace does not give Spark's answer: strict expected failures, and the table in docs/compatibility.md.
# `kind` is refused (with a pointer to --engine spark), error (it fails), condition (it fails under another name),
# type, name or value. `engines` is [embedded] unless given.
cleaning.look_ahead: {kind: refused, what: Look-around in a regular expression}
dates.date_difference: {kind: type, what: "`date - date` has the right value, but its type is shown as `interval day to second`"}
delta_tables.insert_overflows_decimal:
  kind: condition
  what: Inserting a value too large for a decimal column raises NUMERIC_VALUE_OUT_OF_RANGE, not CAST_OVERFLOW_IN_TABLE_INSERT
  engines: [embedded, spark]
edges.hash_of_a_wide_decimal: {kind: refused, what: "`hash` and `xxhash64` of a decimal with more than 18 digits"}
edges.json_as_written: {kind: value, what: "`get_json_object` and `:` return an object or number as it is written; Spark drops spaces and trailing zeros"}
edges.json_wildcard: {kind: refused, what: "`[*]` in a JSON path"}
edges.malformed_csv: {kind: error, what: "`from_csv` fails on a bad value or an extra field, where Spark gives NULL"}
edges.summary_median: {kind: value, what: "The percentiles of `DataFrame.summary` are interpolated; Spark picks a value of the column"}
edges.trailing_comma:
  kind: condition
  what: A comma before FROM raises PARSE_SYNTAX_ERROR, not TRAILING_COMMA_IN_SELECT
  engines: [embedded, spark]
edges.untaken_division_by_zero: {kind: error, what: "A constant that cannot be computed, such as `1 / 0`, fails even in a branch that no row takes"}
edges.names:
  kind: name
  what: An unaliased `x IS NOT NULL` or date literal is named as Headrace writes it out
  engines: [spark]
