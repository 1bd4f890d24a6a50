a table without columns takes those of its files, and each file once:
  - land: {1.json: [{id: 1}]}
    sql: CREATE TABLE out
    py: |
      def copy(more=""):
          text = f"COPY INTO out FROM '{IN}' FILEFORMAT = JSON {more}"
          return spark.sql(text).first().num_inserted_rows
  - {py: copy(), error: DELTA_METADATA_MISMATCH}
  - py: assert copy("COPY_OPTIONS ('mergeSchema' = 'true')") == 1
  - land: {1.json: [{id: 7}], 2.json: [{id: 2, note: x}]}
    py: assert copy("COPY_OPTIONS ('mergeSchema' = 'true')") == 1 and copy() == 0
    rows: [[1, null], [2, x]]
  - py: assert copy("FILES = ('1.json') COPY_OPTIONS ('force' = 'true')") == 1
  - {sql: TRUNCATE TABLE out, py: assert copy() == 0}
  - sql: CREATE OR REPLACE TABLE out (id INT, note STRING)
    py: assert copy() == 2 and copy() == 0
    rows: [[7, null], [2, x]]
  - {py: "copy(\"COPY_OPTIONS ('forse' = 'true')\")", error: COPY_INTO_UNKNOWN_OPTION, says: force}

a select list, a pattern, columns by position, and validation:
  - land: {a.csv: "1;x", b.csv: "2;y", c.txt: "3;z", d.json: [{id: 1.5}]}
    sql: CREATE TABLE out (id INT, name STRING, file STRING)
    py: |
      def copy(head, pattern, validate=""):
          options = "FORMAT_OPTIONS ('sep' = ';')"
          return spark.sql(f"COPY INTO out {head} FILEFORMAT = CSV {validate} PATTERN = '{pattern}' {options}")
      chosen = f"FROM (SELECT _c0::int AS id, upper(_c1) name, _metadata.file_name AS file FROM '{IN}')"
      assert copy(chosen, "*.csv", "VALIDATE 1 ROWS").count() == 1
    rows: []
  - py: copy(chosen, "*.csv"); copy(f"(id, file) FROM '{IN}'", "*.txt")
    rows: [[1, X, a.csv], [2, Y, b.csv], [3, null, z]]
  - {sql: COPY INTO out FROM '/Volumes/main/raw/in/d.json' FILEFORMAT = JSON, error: DELTA_FAILED_TO_MERGE_FIELDS}
  - {sql: COPY INTO nowhere FROM '/Volumes/main/raw/in' FILEFORMAT = JSON, error: TABLE_OR_VIEW_NOT_FOUND}
