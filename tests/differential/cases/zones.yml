sql:
  an_offset_with_seconds:
    settings: {spark.sql.session.timeZone: Asia/Kolkata}
    run: >-
      SELECT to_csv(struct(t)) a, to_json(struct(t)) b, to_xml(struct(t)) c, to_csv(struct(t, 1.5D), map('sep', ';')) d
      FROM VALUES TIMESTAMP '1900-01-01 12:00:00Z', TIMESTAMP '2020-01-01 12:00:00Z' v(t)
  in_functions: >-
    SELECT zone, from_utc_timestamp(TIMESTAMP '2024-07-01 12:00:00', zone) AS a, to_utc_timestamp(TIMESTAMP '2024-01-01 12:00:00', zone) AS b,
    convert_timezone(zone, 'GMT-2', TIMESTAMP_NTZ '2024-07-01 12:00:00') AS c, make_timestamp(2024, 7, 1, 12, 0, 0, zone) AS d
    FROM VALUES 'PST', 'UTC+8', '+05:30', '-0330', 'GMT-1', '+1:02:03', 'Z', 'EST', 'Asia/Tokyo', NULL t(zone)
  as_constants: >-
    SELECT convert_timezone('UTC+8', '-03:30', TIMESTAMP_NTZ '2024-07-01 12:00:00') AS a,
    make_timestamp(2024, 7, 1, 12, 0, 0, '+05:45') AS b, from_utc_timestamp(TIMESTAMP '2024-07-01', '-01:00:30') AS c
  offset_too_large: {error: INVALID_TIMEZONE, run: "SELECT from_utc_timestamp(TIMESTAMP '2024-07-01', '+19:00')"}
  months_and_days_over_clock_changes:
    settings: {spark.sql.session.timeZone: America/Los_Angeles}
    run: >-
      SELECT n, TIMESTAMP '2024-03-09 02:30:00' + make_interval(0, 0, 0, n) AS skipped,
      TIMESTAMP '2024-11-02 01:30:00' + make_interval(0, 0, 0, n) AS repeated,
      TIMESTAMP '2024-02-10 02:30:00' + make_interval(0, 1, 0, n, 1, 1, 0.5) AS later,
      TIMESTAMP '2025-04-17 02:30:00' - make_interval(1, 1, 1, n, 1, 1, 0.5) AS earlier FROM VALUES 0, 1, -1, NULL t(n)
  end_markers:
    settings: {spark.sql.session.timeZone: Australia/Sydney}
    run: >-
      SELECT s, unix_seconds(timestamp(s)) AS a, hour(s) AS b, string(date_trunc('month', s)) AS c,
      from_unixtime(unix_timestamp(s, 'yyyy-MM-dd')) AS d, string(timestamp(s) - INTERVAL 1 DAY) AS e,
      string(timestamp(date(s))) AS f, unix_seconds(to_utc_timestamp(s, 'Europe/Paris')) AS g
      FROM VALUES '9999-12-31', '3000-01-01', '2099-07-01', NULL t(s)
