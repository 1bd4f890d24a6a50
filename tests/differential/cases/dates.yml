expressions:
  landing:
    to_date_pattern: to_date(us_date, 'MM/dd/yyyy')
    to_date_short_pattern: to_date(us_date, 'M/d/yyyy')
    date_from_key: to_date(CAST(day_key AS STRING), 'yyyyMMdd')
    several_formats: coalesce(try_to_date(dirty_date, 'yyyy-MM-dd'), try_to_date(dirty_date, 'dd/MM/yyyy'))
    to_timestamp_pattern: to_timestamp(ts_text, 'yyyy-MM-dd HH:mm:ss')
    to_timestamp_iso: to_timestamp(iso_ts)
    optional_sections: try_to_timestamp(iso_ts, "yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX")
    try_to_timestamp: try_to_timestamp(dirty_date)
    unix_timestamp: unix_timestamp(ts_text)
    from_unixtime: from_unixtime(epoch)
    from_milliseconds: timestamp_millis(epoch * 1000 + 250)
    year_of_text: year(iso_date)
    datediff_of_texts: datediff(iso_date, '2024-01-01')
    wrong_pattern: {error: CANNOT_PARSE_TIMESTAMP, run: "to_date(us_date, 'yyyy-MM-dd')"}
  orders:
    date_key: CAST(date_format(order_date, 'yyyyMMdd') AS INT)
    names_of_day_and_month: date_format(order_date, 'EEEE, d MMM yy')
    twelve_hour_clock: date_format(ordered_at, 'hh:mm a')
    iso_with_milliseconds: date_format(ordered_at, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
    quarter_label: concat(year(order_date), '-Q', quarter(order_date))
    calendar_parts: array(month(order_date), day(order_date), dayofyear(order_date), weekofyear(order_date))
    week_days: array(dayofweek(order_date), weekday(order_date))
    clock_parts: array(hour(ordered_at), minute(ordered_at), second(ordered_at))
    extract_second: extract(SECOND FROM ordered_at)
    date_part: date_part('YEAROFWEEK', order_date)
    month_start: trunc(order_date, 'MM')
    week_start: date_trunc('week', order_date)
    hour_start: date_trunc('HOUR', ordered_at)
    month_end: last_day(order_date)
    next_monday: next_day(order_date, 'MON')
    add_days: date_add(order_date, qty)
    minus_days: order_date - 7
    add_months: add_months(order_date, 1)
    date_plus_interval: order_date + INTERVAL 1 YEAR
    timestamp_minus_interval: ordered_at - INTERVAL 90 MINUTES
    dateadd_unit: dateadd(MONTH, -1, ordered_at)
    days_to_ship: datediff(shipped_at, ordered_at)
    whole_days_to_ship: datediff(DAY, ordered_at, shipped_at)
    hours_to_ship: timestampdiff(HOUR, ordered_at, shipped_at)
    seconds_to_ship: unix_timestamp(shipped_at) - unix_timestamp(ordered_at)
    timestamp_difference: shipped_at - ordered_at
    date_difference: order_date - DATE '2024-01-01'
    months_between: months_between(shipped_at, ordered_at)
    to_local_time: from_utc_timestamp(ordered_at, 'America/New_York')
    to_utc: to_utc_timestamp(ordered_at, 'Europe/Berlin')
    make_date: make_date(year(order_date), month(order_date), 1)
    latest_of_two: greatest(order_date, shipped_at)
  customers:
    age: floor(months_between(DATE '2024-02-28', birth) / 12)
sql:
  calendar: SELECT explode(sequence(DATE '2024-02-26', DATE '2024-03-02', INTERVAL 1 DAY)) AS day
columns:
  landing:
    column_to_date: F.to_date("us_date", "MM/dd/yyyy")
    column_to_timestamp: F.to_timestamp("ts_text")
    column_try_to_timestamp: F.try_to_timestamp("dirty_date", F.lit("dd/MM/yyyy"))
    column_from_unixtime: F.from_unixtime("epoch", "yyyy-MM-dd").cast("date")
  orders:
    column_month_label: F.date_format("ordered_at", "yyyy-MM")
    column_date_trunc: F.date_trunc("month", "ordered_at")
    column_datediff: F.datediff(F.lit("2025-01-01"), "order_date")
    column_date_sub: F.date_sub("order_date", 30)
    column_weekend: F.dayofweek("order_date").isin(1, 7)
    column_minutes: (F.col("shipped_at").cast("long") - F.col("ordered_at").cast("long")) / 60
    column_interval: F.col("ordered_at") + F.expr("INTERVAL 2 HOURS")
python:
  tumbling_window: orders.groupBy(F.window("ordered_at", "30 days")).count()
