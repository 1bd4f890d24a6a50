each file is loaded once, whatever happens to it later:
  - land: {1.json: [{id: 1}], sub/2.json: [{id: 2}], _SUCCESS: x, late.json: ""}
    stream: SELECT id, _metadata.file_name FROM STREAM read_files('/Volumes/main/raw/in', format => 'json')
    batches: [2]
  - land: {1.json: [{id: 9}]}
    batches: []
  - land: {late.json: [{id: 3}]}
    remove: sub/2.json
    rows: [[1, 1.json], [2, 2.json], [3, late.json]]

an overwritten file is loaded again if asked, oldest first and within the limits:
  - land: {b.json: [{id: 1}], a.json: [{id: 2}, {id: 3}], c.json: [{id: 4}]}
    frame: loader("id INT", allowOverwrites="true", maxFilesPerTrigger="2")
    batches: [3, 1]
  - land: {a.json: [{id: 5}], d.json: [{id: 6}]}
    frame: loader("id INT", allowOverwrites="true", maxBytesPerTrigger="1b")
    batches: [1, 1]
    rows: [[1], [2], [3], [4], [5], [6]]

existing files can be left out, and the table is there before any row:
  - land: {1.json: [{id: 1}]}
    stream: >
      SELECT id FROM cloud_files('/Volumes/main/raw/in', 'json',
        map('cloudFiles.includeExistingFiles', 'false', 'schema', 'id INT'))
    rows: []
  - land: {2.json: [{id: 2}]}
    rows: [[2]]

new columns stop the stream once, and types never change:
  - land: {1.json: [{id: 1}]}
    frame: loader(inferColumnTypes="true", maxFilesPerTrigger="1")
    batches: [1]
  - land: {2.json: [{id: 2, a: x}], 3.json: [{id: three, b: y}]}
    error: UNKNOWN_FIELD_EXCEPTION.NEW_FIELDS_IN_FILE
    says: 2.json
  - select: SELECT id, a, b, _rescued_data LIKE '%three%' FROM out
    rows: [[1, null, null, null], [2, x, null, null], [null, null, y, true]]

removing the file that failed lets the stream go on:
  - land: {1.json: [{id: 1}]}
    frame: loader(schemaEvolutionMode="failOnNewColumns").select("id")
    batches: [1]
  - land: {2.json: [{id: 2, a: x}], 3.json: [{id: 3}]}
    error: UNKNOWN_FIELD_EXCEPTION.NEW_FIELDS_IN_FILE
  - error: UNKNOWN_FIELD_EXCEPTION.NEW_FIELDS_IN_FILE
  - remove: 2.json
    rows: [["1"], ["3"]]

a wider path loads nothing twice, and another source is refused:
  - land: {day=1/1.csv: "id\n1", day=2/2.csv: "id\n2"}
    frame: spark.readStream.schema("id INT").csv(IN + "/day=1", header=True).select("id")
    rows: [[1]]
  - frame: spark.readStream.schema("id INT").csv(IN, header=True).select("id")
    rows: [[1], [2]]
  - frame: loader("id INT").select("id").union(spark.readStream.table("out"))
    error: STREAMING_SOURCES_CHANGED

an empty folder gives no schema:
  - frame: loader()
    error: CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE
