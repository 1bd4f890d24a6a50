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
    iso_with_pattern: to_timestamp(left(iso_ts, 19), "yyyy-MM-dd'T'HH:mm:ss")
    reformatted_date: date_format(to_date(us_date, 'MM/dd/yyyy'), 'dd.MM.yyyy')
    text_month: date_trunc('month', iso_date)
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
    truncating_to_a_day: trunc(order_date, 'day')
    hours_of_an_interval: array(extract(HOUR FROM shipped_at - ordered_at), extract(MINUTE FROM ordered_at - shipped_at))
    is_recent: order_date >= date_sub(DATE '2024-03-31', 30)
    month_key: year(order_date) * 100 + month(order_date)
    previous_month_end: date_trunc('MM', order_date) - INTERVAL 1 DAY
    minutes_to_ship: (CAST(shipped_at AS LONG) - CAST(ordered_at AS LONG)) DIV 60
    day_of_week: extract(DAYOFWEEK FROM ordered_at)
  customers:
    age: floor(months_between(DATE '2024-02-28', birth) / 12)
    birthday_key: date_format(birth, 'MMdd')
sql:
  seconds_just_before_1970: SELECT unix_timestamp(TIMESTAMP '1969-12-31 23:59:59.5') a, unix_seconds(TIMESTAMP '1969-12-31 23:59:59.5') b
  days_of_the_year_and_signed_years: >-
    SELECT s, try_to_timestamp(s, 'DD'), try_to_timestamp(s, 'yy'), try_to_timestamp('01-' || s, 'MM-yy')
    FROM VALUES '1', '12', '100', '-12', '+12' t(s)
  difference_of_far_dates: >-
    SELECT string(valid_to - valid_from) a, string(valid_from - valid_to) b, int(valid_to - valid_from) c
    FROM VALUES (DATE '9999-12-31', DATE '0001-01-01'), (DATE '9999-12-31', DATE '2024-02-29'), (NULL, NULL) t(valid_to, valid_from)
  operation_of_the_analyzer_is_no_function: {error: UNRESOLVED_ROUTINE, run: "SELECT time_add(DATE '2024-01-01', INTERVAL 1 DAY)"}
  calendar: SELECT explode(sequence(DATE '2024-02-26', DATE '2024-03-02', INTERVAL 1 DAY)) AS day
  text_to_date_forms: >
    SELECT x, try_cast(x AS DATE) AS tried, try_to_date(x) AS by_function FROM VALUES ('2024-01-31'),
    ('2024-01-31T23:00:00'), ('2024-01-31T23:00:00.123Z'), ('2024-01-31T23:00:00-05:00'), ('2024-01-31 23:00:00'),
    ('2024-01-31T'), ('2024-01-31x'), (' 2024-01-31 '), ('\t2024-01-31\n'), ('2024-1-3T10:00'), ('2024-1-3 later'),
    ('2024-02-29T00:00'), ('2023-02-29T00:00'), ('2024-02-30'), ('2024-04-31 10:00'), ('2024-13-01'), ('2024-00-10'),
    ('0999-12-31T10'), ('2024'), ('2024-02'), ('2024 was warm'), ('2024-02 or so'), ('2024-02T10'), ('20240131'),
    ('24-01-31'), (''), (NULL) AS v(x)
  text_to_date_strict: >
    SELECT CAST(x AS DATE) AS by_cast, to_date(x) AS by_function, date(x) AS by_name, year(x) AS its_year,
    datediff(x, '2024-01-01T08:00:00Z') AS days, x > DATE'2024-02-01' AS is_later, CAST(concat(x, '') AS DATE) AS built
    FROM VALUES ('2024-01-31T23:00:00-05:00'), ('2024-02-29T01:00:00Z'), (' 2024-3-1'), (NULL) AS v(x)
  text_to_date_literals: SELECT CAST('2024-01-31T23:00:00Z' AS DATE) AS a, to_date(' 2024-01-31') AS b, try_cast('2024 x' AS DATE) AS c
  text_to_date_grouped: >
    SELECT CAST(x AS DATE) AS day, count(*) AS n, CAST(max(x) AS DATE) AS latest
    FROM VALUES ('2024-01-31T10:00:00'), ('2024-01-31 11:00:00'), ('2024-2-1') AS v(x) GROUP BY CAST(x AS DATE)
  text_to_date_joined: >
    SELECT x FROM VALUES ('2024-01-31T10:00:00'), ('2024-02-29T10:00:00'), ('2024-03-01') AS v(x)
    JOIN VALUES (DATE'2024-01-31'), (DATE'2024-02-29') AS w(day) ON CAST(x AS DATE) = day
  text_to_date_unnamed: SELECT CAST(x AS DATE), to_date(x) FROM VALUES ('2024-01-31T10:00:00') AS v(x)
  text_to_date_no_such_day: {error: CAST_INVALID_INPUT, run: "SELECT CAST(x AS DATE) FROM VALUES ('2024-02-30T10:00:00') AS v(x)"}
  seconds_with_a_fraction: SELECT timestamp_seconds(x) a, timestamp_seconds(double(x)) b FROM VALUES 1705314600.25, -1.5, NULL t(x)
  intervals: SELECT DATE '2024-01-31' + INTERVAL 1 HOUR a, DATE '2024-01-31' + INTERVAL 1 DAY b, TIMESTAMP '2024-01-02' - INTERVAL 1 DAY 2 HOURS c, int(DATE '2024-03-01' - DATE '2024-01-01') d, string(DATE '2024-03-01' - DATE '2024-01-01') e
  far_first_days: |-
    SELECT d, trunc(d, 'year') y, trunc(d, 'QUARTER') q, trunc(d, 'mm') m, trunc(d, 'week') w, trunc(string(d), 'MM') s
    FROM VALUES DATE '9999-12-31', DATE '1600-05-17', DATE '2024-02-29', DATE '2024-01-01', NULL t(d)
  far_starts: |-
    SELECT d, date_trunc('year', at) y, date_trunc('quarter', at) q, date_trunc('MONTH', at) m, date_trunc('week', at) w, date_trunc('dd', at) dd,
      date_trunc('hour', at) h, date_trunc('minute', at) mi, date_trunc('second', at) s, date_trunc('month', d) of_date, date_trunc('hour', CAST(at AS TIMESTAMP_NTZ)) of_ntz
    FROM (SELECT d, timestamp(d) + INTERVAL '10:07:03.5' HOUR TO SECOND at FROM VALUES DATE '9999-12-31', DATE '1600-05-17', DATE '2024-02-29', NULL t(d))
  far_starts_as_keys: |-
    SELECT date_trunc('month', at) m, trunc(at, 'year') y, count(*) n, date_trunc('day', max(at)) last
    FROM VALUES TIMESTAMP '9999-12-31 01:00:00', TIMESTAMP '2024-02-29 01:00:00', TIMESTAMP '2024-02-01 01:00:00' t(at)
    GROUP BY date_trunc('month', at), trunc(at, 'year') ORDER BY date_trunc('month', at)
  far_zones_as_offsets: |-
    SELECT from_utc_timestamp(at, '+05:30') a, from_utc_timestamp(at, 'GMT+1') b, to_utc_timestamp(at, 'UTC-8') c, to_utc_timestamp(string(at), '+0530') d
    FROM VALUES TIMESTAMP '2024-01-01 00:00:00.5', NULL t(at)
  months_times_column: SELECT id, order_date + qty * INTERVAL 1 MONTH a, order_date + make_interval(0,0,0,qty) b, order_date - qty c FROM orders
  months_over_clock_changes:
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: >-
      SELECT try_add(t,interval 1 day) a, try_add(t,interval 1 month) b, try_subtract(t,interval 5 month) c,
      t+interval 1 month d, try_add(t, interval 25 hours) e, try_add(date(t), interval 25 hours) k
      FROM VALUES (timestamp'2026-03-07 12:00:00'),(timestamp'2026-02-08 02:30:00'),(timestamp'2026-01-31 20:00:00'),(timestamp'2026-10-01 01:30:00'),(timestamp'2027-04-01 01:30:00') t(t)
  timestampadd_over_clock_changes:
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: >-
      SELECT timestampadd(MONTH,1,t) a, timestampadd(YEAR,-1,t) b, timestampadd(QUARTER,1,t) c,
      timestampadd(HOUR,24,t) d, timestampadd(MINUTE,1440,t) e, timestampadd(SECOND,86400,t) f,
      timestampadd(MILLISECOND,86400000,t) g, timestampadd(DAY,1,t) h
      FROM VALUES (timestamp'2026-03-07 12:00:00'),(timestamp'2026-02-08 02:30:00'),(timestamp'2026-01-31 20:00:00'),(timestamp'2026-10-01 01:30:00') t(t)
  timestampdiff_over_clock_changes:
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: >-
      SELECT timestampdiff(MONTH,a,b) m, timestampdiff(YEAR,a,b) y, timestampdiff(QUARTER,a,b) q,
      timestampdiff(DAY,a,b) d, timestampdiff(HOUR,a,b) h, timestampdiff(MILLISECOND,a,b) l,
      timestampdiff(MICROSECOND,a,b) u, timestampdiff(SECOND,a,b) s
      FROM VALUES (timestamp'2026-01-15',timestamp'2026-04-15'),(timestamp'2026-03-31 20:00:00',timestamp'2026-02-28 20:00:00'),(timestamp'2024-02-29 10:00:00.5',timestamp'2025-02-28 10:00:01'),(timestamp'2026-05-15 10:00:00',timestamp'2025-05-15 10:00:00.1'),(timestamp'1960-01-31 23:00:00',timestamp'9999-12-31') t(a,b)
  months_in_a_fixed_zone:
    settings: {spark.sql.session.timeZone: "Asia/Kolkata"}
    run: >-
      SELECT timestampdiff(MONTH,a,b) m, timestampdiff(DAY,a,b) d, a+interval 1 month p,
      try_add(a,interval 1 month) q, timestampadd(MONTH,1,a) r
      FROM VALUES (timestamp'2026-01-31 02:00:00',timestamp'2026-02-28 02:00:00'),(timestamp'2026-03-01 02:00:00',timestamp'2026-04-01 02:00:00') t(a,b)
  try_add_past_the_last_timestamp: >-
    SELECT try_add(t,interval '106751990' day) a FROM VALUES (timestamp'2020-01-01') t(t)
  try_add_of_long_intervals: SELECT try_add(i,i) a, try_subtract(-i,i) b FROM VALUES (interval '106751990' day) t(i)
  time_bucket_over_clock_changes:
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: >-
      SELECT string(t) t, string(time_bucket(interval 1 day,t)) a, string(time_bucket(interval 7 hour,t)) b,
      string(time_bucket(interval 3 day,t,timestamp'2024-03-07 02:30:00')) c,
      string(time_bucket(interval 1 month,t,timestamp'2024-01-31 10:00:00')) d,
      string(time_bucket(interval 1 year,t)) e, string(time_bucket(interval 2 day,cast(t AS timestamp_ntz))) f
      FROM VALUES (timestamp'2024-03-10 12:00:00'),(timestamp'2024-02-29 11:00:00'),(timestamp'1960-07-01 00:30:00'),(NULL) t(t)
  time_bucket_of_nothing:
    error: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: SELECT time_bucket(interval 0 day,now())
  try_make_interval: >-
    SELECT string(try_make_interval(y,1,w)) a FROM VALUES (1,2),(2147483647,0),(0,2147483647),(NULL,1) t(y,w)
  computed_units: >-
    SELECT u, trunc(DATE '9999-12-31', u) a, string(date_trunc(u, TIMESTAMP '2300-05-06 07:08:09.123456')) b, date_trunc('nope', now()) c
    FROM VALUES 'year', 'MM', 'hour', 'millisecond', 'nope', NULL t(u)
  months_until_an_open_end: >-
    SELECT id, months_between(DATE '9999-12-31', ordered_at) a, months_between(shipped_at, ordered_at, false) b,
      months_between(shipped_at, ordered_at, boolean(NULL)) c FROM orders
  invalid_fields_outside_ansi_mode:
    settings: {spark.sql.ansi.enabled: "false"}
    run: SELECT make_date(y, m, d) a, make_timestamp(y, m, d, h, 0, 60) b FROM VALUES (2024, 2, 29, 23), (1900, 2, 29, 0), (2024, 13, 1, 0), (2024, 1, 1, -1) t(y, m, d, h)
  invalid_fields: {error: DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION, run: "SELECT make_date(2024, id, 31) FROM orders"}
  local_times_where_clocks_change:
    settings: {spark.sql.session.timeZone: America/Los_Angeles}
    run: >-
      SELECT make_timestamp(2024, month(n), day(n), hour(n), 30, 0) a, timestampadd(HOUR, 1, n) b, timestampadd(MONTH, 1, n) c,
        unix_timestamp(n) d, TIMESTAMP '2024-03-01' - n e, to_timestamp(n, 'y') f
      FROM VALUES TIMESTAMP_NTZ '2024-03-10 02:30:00', TIMESTAMP_NTZ '2024-11-03 01:30:00' t(n)
  differences_over_an_old_change_of_offset:
    settings: {spark.sql.session.timeZone: Asia/Kolkata}
    run: SELECT b - a x, timestampdiff(MINUTE, a, b) y FROM VALUES (TIMESTAMP '1900-01-01', TIMESTAMP '2000-01-01'), (TIMESTAMP '1990-01-01', TIMESTAMP '2000-01-01') t(a, b)
  interval_by_zero_outside_ansi_mode: {settings: {spark.sql.ansi.enabled: "false"}, error: INTERVAL_DIVIDED_BY_ZERO, run: "SELECT INTERVAL 1 DAY / qty FROM orders"}
  constant_fields_that_make_no_day: >-
    SELECT try_make_timestamp(2023, 2, 29, 1, 0, 0) a, try_make_timestamp_ntz(2024, 0, 1, 1, 0, 0) b,
    make_date(2024,2,29) c, make_timestamp(date'2020-01-02') d
  local_time_in_a_gap_as_text:
    settings: {spark.sql.session.timeZone: America/Los_Angeles}
    run: SELECT date_format(n, 'HH:mm XXX') a FROM VALUES TIMESTAMP_NTZ '2024-03-10 02:30:00' t(n)
  fraction_of_a_second_before_1970: SELECT unix_timestamp(s, 'yyyy-MM-dd HH:mm:ss.S') a FROM VALUES '1969-12-31 23:59:58.5', '1970-01-01 00:00:01.5' t(s)
  interval_by_an_interval: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: "SELECT INTERVAL 2 DAY / INTERVAL 1 DAY"}
columns:
  landing:
    column_to_date: F.to_date("us_date", "MM/dd/yyyy")
    column_to_timestamp: F.to_timestamp("ts_text")
    column_try_to_timestamp: F.try_to_timestamp("dirty_date", F.lit("dd/MM/yyyy"))
    column_from_unixtime: F.from_unixtime("epoch", "yyyy-MM-dd").cast("date")
    date_from_number: F.to_date(F.col("day_key").cast("string"), "yyyyMMdd")
    first_parsed_date: F.coalesce(*[F.try_to_timestamp("dirty_date", F.lit(f)) for f in ("yyyy-MM-dd", "dd/MM/yyyy")]).cast("date")
    timestamp_from_epoch: F.to_timestamp(F.col("epoch"))
    hour_of_text: F.hour("ts_text")
  orders:
    column_month_label: F.date_format("ordered_at", "yyyy-MM")
    column_date_trunc: F.date_trunc("month", "ordered_at")
    column_datediff: F.datediff(F.lit("2025-01-01"), "order_date")
    column_date_sub: F.date_sub("order_date", 30)
    column_weekend: F.dayofweek("order_date").isin(1, 7)
    column_minutes: (F.col("shipped_at").cast("long") - F.col("ordered_at").cast("long")) / 60
    column_interval: F.col("ordered_at") + F.expr("INTERVAL 2 HOURS")
    shipping_hours: F.round((F.unix_timestamp("shipped_at") - F.unix_timestamp("ordered_at")) / 3600, 1)
    is_late: F.datediff("shipped_at", "order_date") > 5
    week_label: F.concat(F.year("order_date"), F.lit("-W"), F.lpad(F.weekofyear("order_date"), 2, "0"))
    day_name: F.date_format("order_date", "E")
    fiscal_year: F.year(F.add_months("order_date", 6))
    local_date: F.to_date(F.from_utc_timestamp("ordered_at", "Asia/Tokyo"))
    quarter_hour: F.from_unixtime(F.floor(F.unix_timestamp("ordered_at") / 900) * 900).cast("timestamp")
  customers:
    age_in_years: (F.datediff(F.lit("2024-06-30").cast("date"), F.col("birth")) / 365.25).cast("int")
    age_band: F.floor(F.months_between(F.lit("2024-06-30"), "birth") / 120) * 10
python:
  tumbling_window: orders.groupBy(F.window("ordered_at", "30 days")).count()
  text_to_date_columns: >
    spark.createDataFrame([("2024-01-31T23:00:00Z",), (" 2024-2-29",)], "x STRING")
    .select(F.col("x").cast("date").alias("a"), F.to_date("x").alias("b"), F.col("x").try_cast("date").alias("c"))
