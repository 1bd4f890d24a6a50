name: GlobStay takes a night to gold, by job and by pipeline, and a rerun changes nothing
steps:
  - copy: examples/globstay
  - do: run nightly --params processing_date=2026-03-01
    json: {result: SUCCESS, tasks: {remediate: {result: EXCLUDED}, notify_and_clean_up: {result: EXCLUDED}}}
  - &counts
    sql: >
      USE CATALOG globstay;
      SELECT (SELECT count(*) FROM bronze.bookings) AS bronze, (SELECT count(*) FROM silver.bookings) AS silver,
      (SELECT count(*) FROM silver.quarantine) AS bad, sum(bookings) AS gold, sum(revenue) AS revenue FROM gold.revenue_by_hotel
    rows: [[110, 85, 15, 85, "58428.18"]]
  - do: run nightly --params processing_date=2026-03-01,max_invalid=14
    json: {result: SUCCESS, tasks: {remediate: {result: SUCCESS}, aggregate_gold: {result: EXCLUDED}}}
  - *counts
  - do: run medallion
    json:
      tables:
        globstay.medallion.raw_bookings: {rows_written: 110}
  - sql: >
      USE CATALOG globstay;
      SELECT count(*) AS same FROM (SELECT * FROM gold.revenue_by_hotel INTERSECT SELECT * FROM medallion.revenue_by_hotel)
    rows: [[5]]
  - sql: SELECT count(*) AS hotels FROM globstay.gold.revenue_by_hotel; SELECT * FROM globstay.silver.bookings
    as: analyst
    exit: 1
    says: [INSUFFICIENT_PERMISSIONS, globstay.silver]
