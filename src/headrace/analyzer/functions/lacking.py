"""What it means that the function table has no entry for a name: Spark has the function, only Databricks, or nobody."""

from __future__ import annotations

from pyspark.sql import functions

from headrace.analyzer.functions.table import FUNCTIONS, SYNONYMS, find
from headrace.analyzer.session import needs_spark
from headrace.errors import HeadraceError, unsupported

#: Spark's functions that `pyspark.sql.functions` does not list.
ONLY_IN_SQL = {
    *("any", "bigint", "binary", "boolean", "chr", "date", "decimal", "double", "float", "if", "int", "len", "map"),
    *("luhn_check", "mod", "percentile_cont", "percentile_disc", "random", "smallint", "space", "string", "timestamp"),
    *("tinyint", "uuid", "variant_explode", "variant_explode_outer"),
    *("approx_top_k", "approx_top_k_accumulate", "approx_top_k_combine", "approx_top_k_estimate", "collations"),
    *("from_avro", "to_avro", "schema_of_avro", "from_protobuf", "to_protobuf", "measure", "python_worker_logs"),
    *("sql_keywords", "time", "vector_avg", "vector_cosine_similarity", "vector_inner_product", "vector_l2_distance"),
    *("vector_norm", "vector_normalize", "vector_sum"),
}
#: The pandas API on Spark calls these.
_FOR_PANDAS = {
    *("distributed_id", "ewm", "last_non_null", "null_index", "pandas_covar", "pandas_kurt", "pandas_mode"),
    *("pandas_product", "pandas_skew", "pandas_stddev", "pandas_var"),
}
#: Listed there, and no function of SQL.
_ONLY_IN_PYTHON = {
    *("broadcast", "call_function", "call_udf", "col", "column", "lit", "expr", "create_map", "asc", "desc"),
    *("asc_nulls_first", "asc_nulls_last", "desc_nulls_first", "desc_nulls_last", "count_distinct", "sum_distinct"),
    *("listagg_distinct", "string_agg_distinct", "years", "months", "days", "hours", "bucket"),
    *("udf", "udtf", "pandas_udf", "arrow_udf", "arrow_udtf"),
}
#: These need no entry: binding fills them in, or they have a rule of their own.
WITHOUT_ENTRY = {
    *("current_catalog", "current_database", "current_schema", "current_user", "session_user", "user"),
    *("input_file_name", "cast", "window", "session_window"),
}
#: Entries for what operators and clauses come to. No query can call them.
INTERNAL = {
    *("array_item", "epoch_micros", "from_epoch_micros", "exact_second", "floor_mod", "interval_amount", "interval_of"),
    *(
        "icu_sort_key",
        "raise_condition",
        "time_add",
        "time_subtract",
        "time_difference",
        "unary_plus",
        "wrapping_subtract",
    ),
}
_ONLY_ON_DATABRICKS = {
    *("vector_search", "http_request", "remote_query", "read_kinesis", "read_pubsub", "read_pulsar"),
    *("read_statestore", "read_state_metadata", "current_metastore", "current_recipient", "current_version"),
    *("try_zstd_decompress", "zstd_compress", "zstd_decompress", "schema_of_json_agg", "cloud_files_state"),
}
_DATABRICKS_FAMILIES = ("ai_", "h3_", "st_")


def built_in_names() -> set[str]:
    """Whichever engine computes them."""
    listed = {name for name in functions.__all__ if name.islower()} - _ONLY_IN_PYTHON
    return {*FUNCTIONS, *SYNONYMS, *listed, *ONLY_IN_SQL | _FOR_PANDAS} - INTERNAL


def refusal_of(name: str) -> HeadraceError | None:
    """For a lower-case name. None if the embedded engine has the function, or if no such function is built in."""
    if find(name) or name in WITHOUT_ENTRY:
        return None
    if name in ONLY_IN_SQL | _FOR_PANDAS or (name in functions.__all__ and name not in _ONLY_IN_PYTHON):
        return needs_spark(f"the function `{name}`")
    if name in _ONLY_ON_DATABRICKS or name.startswith(_DATABRICKS_FAMILIES):
        return unsupported(
            f"the function `{name}`, which only Databricks has", "A function of your own can take its name."
        )
    return None
