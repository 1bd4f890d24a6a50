name: AUTO CDC marks changed rows in deletion vectors, also in a full refresh
long: true
steps:
  - write:
      /Volumes/main/raw/in/1.json: |
        {"id": 1, "seq": 1, "op": "U", "city": "Oslo"}
        {"id": 2, "seq": 1, "op": "U", "city": "Rome"}
        {"id": 3, "seq": 1, "op": "U", "city": "Bern"}
      etl/people.sql: |
        CREATE OR REFRESH STREAMING TABLE people TBLPROPERTIES (delta.enableDeletionVectors = true);
        CREATE FLOW changes AS AUTO CDC INTO people
        FROM STREAM read_files('/Volumes/main/raw/in', format => 'json', maxFilesPerTrigger => 1)
        KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS id, city;
        CREATE MATERIALIZED VIEW cities AS SELECT city, count(*) AS n FROM people GROUP BY city;
  - do: run etl
  - write:
      /Volumes/main/raw/in/2.json: |
        {"id": 1, "seq": 2, "op": "U", "city": "Bern"}
        {"id": 2, "seq": 2, "op": "D"}
  - do: run etl
  - &people
    sql: SELECT id, city FROM people ORDER BY id
    rows: [[1, Bern], [3, Bern]]
  - &cities
    sql: SELECT * FROM cities
    rows: [[Bern, 2]]
  - &purge
    sql: REORG TABLE people APPLY (PURGE); SELECT operation FROM (DESCRIBE HISTORY people) ORDER BY version DESC LIMIT 1
    rows: [[REORG]]
  - do: run etl --full-refresh-all
  - *people
  - *cities
  - *purge
  - *people
