the first version is read whole, then what is appended, and compaction is no change:
  - CREATE TABLE src (id INT, p INT) PARTITIONED BY (p); INSERT INTO src VALUES (1, 1), (2, 2), (3, 3); DELETE FROM src WHERE id = 3
  - stream: SELECT src.id FROM STREAM src WITH (maxFilesPerTrigger = 1)
    batches: [1, 1]
  - sql: INSERT INTO src VALUES (4, 1); OPTIMIZE src; INSERT INTO src VALUES (5, 1), (6, 2)
    batches: [1, 1, 1]
    rows: [[1], [2], [4], [5], [6]]
  - sql: OPTIMIZE src; ALTER TABLE src ADD COLUMN note STRING
    batches: []

a changed source fails the stream unless its commits are skipped:
  - CREATE TABLE src AS SELECT * FROM VALUES (1), (2) AS v(id)
  - {stream: SELECT * FROM STREAM(src), batches: [2]}
  - {sql: DELETE FROM src; INSERT INTO src VALUES (3), error: DELTA_SOURCE_IGNORE_DELETE}
  - {frame: 'spark.readStream.option("ignoreDeletes", True).table("src")', batches: [1]}
  - sql: UPDATE src SET id = 4; INSERT INTO src VALUES (5)
    error: DELTA_SOURCE_TABLE_IGNORE_CHANGES
    says: skipChangeCommits
  - stream: SELECT s.id FROM STREAM(src) WITH (SKIPCHANGECOMMITS) s
    rows: [[1], [2], [3], [5]]
  - sql: DROP TABLE src; CREATE TABLE src AS SELECT 1 AS id
    error: DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE

a starting version counts only at the first start:
  - CREATE TABLE src AS SELECT 1 AS id; INSERT INTO src VALUES (2)
  - {frame: 'spark.readStream.option("startingVersion", 1).table("src")', rows: [[2]]}
  - {frame: 'spark.readStream.option("startingVersion", "latest").table("src")', into: later, rows: []}
  - {sql: INSERT INTO src VALUES (3), rows: [[3]]}
  - {frame: 'spark.readStream.option("startingVersion", 9).table("src")', into: never, error: DELTA_VERSION_NOT_FOUND}
  - sql: INSERT INTO src VALUES (4); ALTER TABLE src RENAME COLUMN id TO number
    stream: SELECT * FROM STREAM src WITH (SKIPCHANGECOMMITS)
    error: DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE

the change feed starts with the rows as inserts:
  - CREATE TABLE src AS SELECT * FROM VALUES (1), (2) AS v(id)
  - frame: spark.readStream.option("readChangeFeed", True).table("src").drop("_commit_timestamp")
    into: early
    error: DELTA_MISSING_CHANGE_DATA
  - sql: ALTER TABLE src SET TBLPROPERTIES (delta.enableChangeDataFeed = true)
    frame: spark.readStream.option("readChangeFeed", True).table("src").drop("_commit_timestamp")
    into: early
    batches: [2]
  - sql: UPDATE src SET id = 3 WHERE id = 2; OPTIMIZE src; DELETE FROM src WHERE id = 1
    select: SELECT id, _change_type FROM early
    rows: [[1, insert], [2, insert], [2, update_preimage], [3, update_postimage], [1, delete]]
