columns:
  customers:
    email_domain:
      error: INVALID_ARRAY_INDEX
      run: F.split(F.col("email"), "@")[1]
    last_name: F.element_at(F.split(F.trim("name"), r"\s+"), -1)
    name_or_unknown: F.when(F.col("name").isNull() | (F.trim("name") == ""), "unknown").otherwise(F.initcap("name"))
    masked_phone: F.concat(F.lit("***"), F.substring("phone", -4, 4))
    age_in_years: (F.datediff(F.lit("2024-06-30").cast("date"), F.col("birth")) / 365.25).cast("int")
    age_band: F.floor(F.months_between(F.lit("2024-06-30"), "birth") / 120) * 10
    vip_as_number: F.coalesce(F.col("vip").cast("int"), F.lit(0))
    surrogate_key: F.md5(F.concat_ws("||", F.col("id").cast("string"), F.coalesce("email", F.lit(""))))
    bucket_of_key: F.abs(F.hash("email")) % 10
    punctuation_removed: F.regexp_replace(F.lower("name"), r"[^\w\s]", "")
    like_pattern: F.col("email").like("%.com%") & ~F.col("email").contains(" ")
    null_count_per_row: sum(F.col(name).isNull().cast("int") for name in customers.columns)
    failed_checks: F.array_compact(F.array(F.when(F.col("email").isNull(), "no email"), F.when(F.length("name") == 0, "no name")))
    row_as_json: F.to_json(F.struct(*customers.columns))
  orders:
    gross_with_tax: F.round(F.col("qty") * F.col("price") * F.lit(1.08), 2)
    net_as_decimal: (F.col("total") * (1 - F.coalesce(F.col("discount"), F.lit(0)))).cast("decimal(12,2)")
    weight_in_pounds: F.round(F.col("weight") * 2.20462, 3)
    price_per_kilo: F.try_divide(F.col("total"), F.col("weight"))
    shipping_hours: F.round((F.unix_timestamp("shipped_at") - F.unix_timestamp("ordered_at")) / 3600, 1)
    is_late: F.datediff("shipped_at", "order_date") > 5
    week_label: F.concat(F.year("order_date"), F.lit("-W"), F.lpad(F.weekofyear("order_date"), 2, "0"))
    day_name: F.date_format("order_date", "E")
    fiscal_year: F.year(F.add_months("order_date", 6))
    local_date: F.to_date(F.from_utc_timestamp("ordered_at", "Asia/Tokyo"))
    epoch_milliseconds: (F.col("ordered_at").cast("double") * 1000).cast("long")
    quarter_hour: F.from_unixtime(F.floor(F.unix_timestamp("ordered_at") / 900) * 900).cast("timestamp")
    label_with_amount: F.format_string("%s:%.2f", "channel", F.col("total").cast("double"))
    largest_amount: F.greatest("price", "total", F.lit(0))
    weight_or_zero: F.nanvl(F.col("weight"), F.lit(0.0))
    growth: (F.col("total") - F.lag("total").over(Window.orderBy("id"))) / F.nullif(F.lag("total").over(Window.orderBy("id")), F.lit(0))
    z_score: (F.col("weight") - F.avg("weight").over(Window.partitionBy())) / F.stddev("weight").over(Window.partitionBy())
    statuses_so_far: F.collect_list("status").over(Window.partitionBy("customer_id").orderBy("id"))
    distinct_in_window: F.size(F.collect_set("channel").over(Window.partitionBy("status")))
  landing:
    amount_from_money: F.regexp_replace("money", "[^0-9.]", "").cast("double")
    yes_or_no: F.lower("flag").isin("true", "yes", "1")
    date_from_number: F.to_date(F.col("day_key").cast("string"), "yyyyMMdd")
    first_parsed_date: F.coalesce(*[F.try_to_timestamp("dirty_date", F.lit(f)) for f in ("yyyy-MM-dd", "dd/MM/yyyy")]).cast("date")
    timestamp_from_epoch: F.to_timestamp(F.col("epoch"))
    hour_of_text: F.hour("ts_text")
  events:
    log_level: F.regexp_extract("line", r"^\S+ (\w+)", 1)
    tags_as_text: F.concat_ws(",", "tags")
    has_tags: F.size("tags") > 0
    total_units: F.expr("aggregate(transform(items, i -> i.n), 0, (a, n) -> a + n)")
    large_scores: "F.filter('scores', lambda score: score > 1)"
    attribute_or_default: F.coalesce(F.col("attrs")["lang"], F.lit("none"))
    upper_attributes: "F.transform_values('attrs', lambda key, value: F.upper(value))"
python:
  daily_revenue: orders.filter(F.col("status") == "paid").groupBy(F.to_date("ordered_at").alias("day")).agg(F.sum("total").alias("revenue"), F.countDistinct("customer_id").alias("buyers"), F.avg("qty").alias("units"))
  customer_summary: orders.groupBy("customer_id").agg(F.min("order_date").alias("first"), F.max("order_date").alias("last"), F.round(F.avg("total"), 2).alias("mean")).withColumn("days", F.datediff("last", "first"))
  refund_rate: orders.groupBy("channel").agg((F.sum(F.when(F.col("status") == "refunded", 1).otherwise(0)) / F.count("*") * 100).alias("rate"))
  rename_default_name: orders.groupBy("channel").sum("total").withColumnRenamed("sum(total)", "total").withColumn("third", F.col("total") / 3)
  top_channel: {ordered: true, run: 'orders.groupBy("channel").agg(F.sum("total").alias("total")).orderBy(F.col("total").desc()).limit(2)'}
  filter_on_dropped_column: orders.select("id", "total").filter(F.col("status") == "paid")
  sort_on_dropped_column: {ordered: true, run: 'orders.select("id").orderBy(F.desc("total"), "id")'}
  enrich: orders.alias("o").join(customers.alias("c"), F.col("o.customer_id") == F.col("c.id"), "left").select("o.*", F.col("c.country"))
  self_join: (o := orders.select("id", "customer_id", "total")).alias("a").join(o.alias("b"), (F.col("a.customer_id") == F.col("b.customer_id")) & (F.col("a.id") < F.col("b.id"))).select("a.id", (F.col("b.total") - F.col("a.total")).alias("change"))
  join_own_aggregate: orders.join(orders.groupBy("channel").agg(F.sum("total").alias("all")), "channel").select("id", F.round(F.col("total") / F.col("all"), 4).alias("share"))
  join_text_key: landing.select(F.col("int_text").alias("id")).join(orders.select("id", "total"), "id")
  upsert_by_hand: stock.join(deliveries, "sku", "left_anti").unionByName(deliveries)
  merge_columns: stock.join(deliveries, "sku", "full").select("sku", F.coalesce(deliveries["units"], stock["units"]).alias("units"))
  changed_keys: stock.exceptAll(deliveries).select("sku")
  close_old_versions: orders.withColumn("until", F.coalesce(F.date_sub(F.lead("order_date").over(Window.partitionBy("customer_id").orderBy("order_date")), 1), F.lit("9999-12-31"))).select("id", "until")
  typed_landing: landing.withColumn("n", F.col("int_text").cast(T.IntegerType())).withColumn("amount", F.col("dec_text").cast("float")).withColumn("both", F.col("n") * F.col("amount")).select("id", "n", "both")
  snake_case_names: customers.toDF(*[name.upper() for name in customers.columns]).select("ID", "email")
  trim_all_strings: customers.select([F.trim(name).alias(name) if kind == "string" else name for name, kind in customers.dtypes])
  fill_numbers: orders.na.fill(0).select("id", "qty", "price", "weight")
  recode: orders.replace(dict(paid="P", open="O"), subset=["status"]).select("id", "status")
  first_non_null: orders.groupBy("customer_id").agg(F.first("channel", ignorenulls=True).isNotNull().alias("known"))
  latest_by_struct: orders.groupBy("customer_id").agg(F.max(F.struct("ordered_at", "status")).alias("latest")).select("customer_id", "latest.status")
  nest_orders: orders.groupBy("customer_id").agg(F.sort_array(F.collect_list(F.struct("id", "total"))).alias("orders"))
  pivot_averages: orders.groupBy("customer_id").pivot("channel", ["web", "app"]).agg(F.avg("total").alias("mean"), F.count("id").alias("n"))
  rollup_with_level: orders.rollup("channel", "status").agg(F.sum("total").alias("total"), F.grouping_id().alias("level"))
  quartiles: orders.agg(F.percentile_approx("weight", [0.25, 0.5, 0.75]).alias("quartiles"), F.median("qty").alias("median"))
  date_spine: orders.where("id < 3").select("id", F.explode(F.sequence("order_date", F.to_date("shipped_at"))).alias("day"))
  flatten_items: events.select("id", F.posexplode("items").alias("position", "item")).select("id", "position", "item.*")
  parse_with_schema: events.withColumn("p", F.from_json("payload", T.StructType([T.StructField("user", T.StructType([T.StructField("id", T.LongType())])), T.StructField("tags", T.ArrayType(T.StringType()))]))).select("id", "p.user.id", F.size("p.tags").alias("n"))
  python_udf: 'orders.select("id", (F.udf(lambda qty: None if qty is None else qty * 2, "int")("qty") * F.col("price")).alias("doubled"))'
  rows_with_schema: spark.createDataFrame([("1", "2.50"), ("2", None)], "id string, amount string").select((F.col("id") + 1).alias("next"), F.col("amount").cast("decimal(5,1)"))
  generated_rows: spark.range(4).withColumn("day", F.date_add(F.lit("2024-01-30"), F.col("id").cast("int"))).withColumn("even", F.col("id") % 2 == 0)
  sql_over_frame: spark.sql("SELECT channel, avg(total) AS mean FROM {rows} GROUP BY channel", rows=orders.where("qty > 0"))
