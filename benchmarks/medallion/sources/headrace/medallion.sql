CREATE OR REFRESH STREAMING TABLE bronze
AS SELECT * FROM STREAM read_files('/Volumes/main/raw/in', format => 'json');

CREATE OR REFRESH STREAMING TABLE silver (
  CONSTRAINT valid_order EXPECT (customer_id IS NOT NULL AND revenue > 0) ON VIOLATION DROP ROW
)
AS SELECT order_id, customer_id, upper(country) AS country, CAST(ordered_at AS DATE) AS day, quantity * cents AS revenue
FROM STREAM(bronze);

CREATE OR REFRESH MATERIALIZED VIEW gold
AS SELECT country, day, count(*) AS orders, sum(revenue) AS revenue FROM silver GROUP BY country, day;
