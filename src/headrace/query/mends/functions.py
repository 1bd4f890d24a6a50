"""What kind of thing each of Spark's functions is."""

from __future__ import annotations

from headrace.errors import HeadraceError, unsupported


def needs_spark(feature: str) -> HeadraceError:
    return unsupported(f"{feature} on the embedded engine", "Run it with `--engine spark`.")


def named(names: str) -> frozenset[str]:
    return frozenset(names.split())


COMPARISONS = named("== != < <= > >= <=>")
ARITHMETIC = named("+ - * / %")
STATISTICS = named(
    "stddev std stddev_samp stddev_pop variance var_samp var_pop skewness kurtosis corr covar_pop covar_samp"
)
AGGREGATES = STATISTICS | named(
    "any any_value approx_count_distinct approx_percentile array_agg avg bit_and bit_or bit_xor bool_and bool_or "
    "collect_list collect_set count count_if count_min_sketch every first first_value grouping grouping_id "
    "histogram_numeric hll_sketch_agg hll_union_agg last last_value listagg max max_by mean median min min_by mode "
    "percentile percentile_approx percentile_cont percentile_disc product regr_avgx regr_avgy regr_count "
    "regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy some string_agg sum try_avg try_sum"
)
GENERATORS = named(
    "explode explode_outer posexplode posexplode_outer inline inline_outer json_tuple stack variant_explode "
    "variant_explode_outer"
)
VOLATILE = named("rand random randn randstr uniform uuid shuffle monotonically_increasing_id spark_partition_id")
#: Those whose first argument may be a bare unit, such as DAY.
WITH_UNIT = named("datediff date_diff dateadd date_add timestampadd timestampdiff timediff")

#: Other spellings, and the one that rules know.
SYNONYMS = {
    "=": "==",
    "<>": "!=",
    "!": "not",
    "mod": "%",
    "equal_null": "<=>",
    "negate": "negative",
}
