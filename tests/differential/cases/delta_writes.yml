writes: true
sql:
  create_as_select:
    - CREATE TABLE t AS SELECT id, price * qty AS gross, order_date, ordered_at FROM orders
    - SELECT * FROM t
  nested_types_survive:
    - CREATE TABLE t AS SELECT id, tags, address, attrs, items FROM events
    - SELECT * FROM t
  insert_casts_to_the_table:
    - CREATE TABLE t (id BIGINT, amount DECIMAL(6,1), label STRING, at TIMESTAMP)
    - INSERT INTO t SELECT id, price, qty, order_date FROM orders
    - SELECT * FROM t
  insert_some_columns:
    - CREATE TABLE t (id INT, label STRING, units INT)
    - INSERT INTO t (units, id) VALUES (5, 1), (NULL, 2)
    - SELECT * FROM t
  insert_by_name:
    - CREATE TABLE t (sku INT, units INT, label STRING)
    - INSERT INTO t BY NAME SELECT label, units, sku FROM stock
    - SELECT * FROM t
  insert_overwrite:
    - &stocked CREATE TABLE t AS SELECT * FROM stock
    - INSERT OVERWRITE t SELECT * FROM deliveries
    - SELECT * FROM t
  overwrite_one_partition:
    - CREATE TABLE t PARTITIONED BY (region) AS SELECT * FROM stock
    - INSERT OVERWRITE t PARTITION (region = 'north') VALUES (9, 'pin', 1, 0.05)
    - SELECT * FROM t
  replace_where:
    - *stocked
    - INSERT INTO t REPLACE WHERE region = 'south' SELECT * FROM deliveries WHERE region = 'south'
    - SELECT * FROM t
  update_with_arithmetic:
    - *stocked
    - UPDATE t SET cost = cost * 1.075, label = upper(label) WHERE units < 5
    - SELECT * FROM t
  update_count:
    - *stocked
    - UPDATE t SET units = 0 WHERE units IS NULL OR region = 'north'
  delete_keeps_null_matches:
    - *stocked
    - DELETE FROM t WHERE region <> 'north'
    - SELECT * FROM t
  delete_count:
    - *stocked
    - DELETE FROM t WHERE units <= 4
  merge_upsert:
    - *stocked
    - &upsert MERGE INTO t USING deliveries d ON t.sku = d.sku WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    - SELECT * FROM t
  merge_counts: [*stocked, *upsert]
  merge_conditional_clauses:
    - *stocked
    - MERGE INTO t USING deliveries d ON t.sku = d.sku WHEN MATCHED AND d.units = 0 THEN DELETE
      WHEN MATCHED THEN UPDATE SET units = t.units + d.units WHEN NOT MATCHED THEN INSERT (sku, label) VALUES (d.sku, d.label)
    - SELECT * FROM t
  merge_not_matched_by_source:
    - *stocked
    - MERGE INTO t USING deliveries d ON t.sku = d.sku WHEN NOT MATCHED BY SOURCE AND t.region IS NULL THEN DELETE
      WHEN NOT MATCHED BY SOURCE THEN UPDATE SET units = 0
    - SELECT * FROM t
  merge_only_new_with_null_safe_key:
    - *stocked
    - MERGE INTO t USING (SELECT * FROM stock UNION ALL SELECT * FROM deliveries) d ON t.sku = d.sku AND t.region <=> d.region
      WHEN NOT MATCHED THEN INSERT *
    - SELECT * FROM t
  merge_schema_evolution:
    - *stocked
    - MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT *, 'acme' AS supplier FROM deliveries) d ON t.sku = d.sku
      WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    - SELECT * FROM t
  merge_slowly_changing_dimension:
    - CREATE TABLE t AS SELECT sku, cost, true AS is_current FROM stock
    - MERGE INTO t USING (SELECT sku AS merge_key, sku, cost FROM deliveries UNION ALL
      SELECT NULL, d.sku, d.cost FROM deliveries d JOIN t ON d.sku = t.sku AND t.is_current AND d.cost <> t.cost) s
      ON t.sku = s.merge_key AND t.is_current WHEN MATCHED AND t.cost <> s.cost THEN UPDATE SET is_current = false
      WHEN NOT MATCHED THEN INSERT (sku, cost, is_current) VALUES (s.sku, s.cost, true)
    - SELECT * FROM t
  merge_duplicate_source_rows:
    error: DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE
    run:
      - *stocked
      - MERGE INTO t USING deliveries d ON t.region = d.region WHEN MATCHED THEN UPDATE SET units = d.units
python:
  append_by_name:
    - &saved stock.write.saveAsTable("t")
    - deliveries.select("label", "sku").write.mode("append").saveAsTable("t")
    - spark.table("t")
  append_with_merge_schema:
    - *saved
    - deliveries.withColumn("late", F.col("units") == 0).write.mode("append").option("mergeSchema", "true").saveAsTable("t")
    - spark.table("t")
  overwrite_schema:
    - *saved
    - deliveries.select("sku", F.col("units").cast("string")).write.mode("overwrite").option("overwriteSchema", "true").saveAsTable("t")
    - spark.table("t")
  dynamic_partition_overwrite:
    - stock.write.partitionBy("region").saveAsTable("t")
    - deliveries.where("region = 'south'").write.mode("overwrite").option("partitionOverwriteMode", "dynamic").saveAsTable("t")
    - spark.table("t")
  save_over_existing_table:
    error: TABLE_OR_VIEW_ALREADY_EXISTS
    run: [*saved, *saved]
