# For each setting and option that is followed, Python whose answer it changes. The last line gives the answer, and
# cases.py has the functions. Apache Spark's answers are in answers.json. A case that Spark cannot run `gives` its own.
settings:
  spark.sql.session.timeZone=Asia/Tokyo: sql("SELECT string(timestamp_seconds(0)) v")
  spark.sql.ansi.enabled=false: sql("SELECT CAST(s AS INT) v FROM VALUES 'x' t(s)")
  spark.sql.mapKeyDedupPolicy=LAST_WIN: sql("SELECT map(k, 1, 'a', 2) m, map_concat(map(k, 1), map('a', 3)) c, map_from_arrays(array(k, k), array(1, 2)) a, map_from_entries(array(struct(k, 1), struct(k, 4))) e, str_to_map('a:1,a:5') s, transform_keys(map(1, 1, 2, 6), (x, y) -> k) t FROM VALUES 'a' t(k)")
  spark.sql.caseSensitive=true: sql("SELECT A FROM VALUES 1 t(a)")
  spark.sql.caseSensitive=true  two columns: sql("SELECT a, A + 1 b FROM (SELECT 'x' a, 2 A)")
  spark.sql.caseSensitive=true  withColumn: spark.range(1).withColumn("ID", F.lit("x"))
  spark.sql.caseSensitive=true  renamed: sql("SELECT 'x' a, 2 A").withColumnRenamed("A", "b").withColumn("B", F.lit("y")).selectExpr("b + 1 c", "a")
  spark.sql.caseSensitive=true  parquet: 'read({"a.parquet": {"parquet": "a int", "rows": [[1]]}}, "A INT", "parquet")'
  spark.sql.legacy.timeParserPolicy=LEGACY: sql("SELECT to_date(s, 'MM/dd/yy') v FROM VALUES '1/2/98 10:00' t(s)")
  spark.sql.legacy.timeParserPolicy=LEGACY  csv: read("1/2/2020 x,3-August-98 1:2:3.5\n13/32/2020,2020-01-02 03:04:05\n2021-03-04,3-Aug-2021 25:00:00.123\n", "d DATE, t TIMESTAMP", "csv", dateFormat="MM/dd/yyyy", timestampFormat="dd-MMM-yy HH:mm:ss.SSS")
  spark.sql.legacy.timeParserPolicy=LEGACY  inference: read("2020-01-02,2020-01-02 03:04:05,2020-01-02T03:04:05.678Z\n", None, "csv", inferSchema=True)
  spark.sql.legacy.timeParserPolicy=LEGACY  json: read('{"d":"1/2/2020","t":"20200102 3"}', "d DATE, t TIMESTAMP", "json", dateFormat="MM/dd/yyyy", timestampFormat="yyyyMMdd HH")
  spark.sql.jsonGenerator.ignoreNullFields=false: '[sql("SELECT to_json(named_struct(''a'', int(NULL)))").first(), written("SELECT int(NULL) a", "json")]'
  spark.sql.cteRecursionLevelLimit=3: &counting sql("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 6) SELECT max(n) n FROM r")
  spark.sql.cteRecursionRowLimit=3: *counting
  spark.databricks.delta.withEventTimeOrder.enabled=true:
    run: |
      table("n INT", "(1)", "(2)")
      batches(spark.readStream.option("maxFilesPerTrigger", 1).table(t))[0]
    gives: [2, 1]
  spark.sql.variable.substitute=false: |
    conf("my.app.path", "x")
    sql("SELECT '${my.app.path}' v")
  spark.sql.orderByOrdinal=false: sql("SELECT a, b FROM VALUES (1, 2), (2, 1) t(a, b) ORDER BY 1, b LIMIT 1")
  spark.sql.orderByOrdinal=false  out of range: sql("SELECT a FROM VALUES 1, 2 t(a) ORDER BY (3) DESC, coalesce(a, 1) LIMIT 1")
  spark.sql.orderByOrdinal=false  DataFrame: spark.range(2).orderBy(F.lit(5), F.desc("id")).limit(1)
  spark.sql.groupByAliases=false: sql("SELECT a + 1 b FROM VALUES 1 t(a) GROUP BY b")
  spark.sql.parser.quotedRegexColumnNames=true: sql("SELECT `(a)?+.+`, t.`A|c`, concat(`[bc]`) j FROM VALUES (1, 2, 3) t(a, b, c)")
  spark.sql.legacy.parser.havingWithoutGroupByAsWhere=true: sql("SELECT a + 1 b FROM VALUES 1, 2 t(a) HAVING a > 1")
  spark.sql.legacy.allowParameterlessCount=true: sql("SELECT count() FROM range(3)")
  spark.sql.legacy.allowStarWithSingleTableIdentifierInCount=true: sql("SELECT count(t.*) FROM VALUES (1, 2), (NULL, 3) t(a, b)")
  spark.sql.function.concatBinaryAsString=true: sql("SELECT concat(X'41', X'42') v")
  spark.sql.function.eltOutputAsString=true: sql("SELECT elt(2, X'41', X'42') v")
  spark.sql.legacy.javaCharsets=true: sql("SELECT hex(encode('é€', 'windows-1252')) e, decode(X'A3B1', 'ISO-8859-2') d")
  spark.sql.legacy.codingErrorAction=true: sql("SELECT hex(encode('aé', 'US-ASCII')) e, decode(X'41FF', 'UTF-8') d")
  spark.sql.decimalOperations.allowPrecisionLoss=false: sql("SELECT a + b, a - c, a * b, a * c, a / b, b / a, c / a, a / 3, a % b, try_multiply(a, a) FROM (SELECT 12.345678901234567891BD::DECIMAL(38, 18) a, 0.0700000003::DECIMAL(38, 10) b, 7.5BD c)")
  spark.sql.groupByOrdinal=false: sql("SELECT count(*) n FROM VALUES 1, 2 t(a) GROUP BY 1")
  spark.sql.groupByOrdinal=false  a column: sql("SELECT a, count(*) n FROM VALUES 1, 2 t(a) GROUP BY 1")

  spark.sql.execution.pandas.structHandlingMode=row: repr(sql("SELECT struct(1 AS a) s").toPandas().s[0])
  spark.sql.execution.pandas.inferPandasDictAsMap=true: 'spark.createDataFrame(pd.DataFrame({"d": [{"a": 1}]}))'
  spark.sql.execution.pandas.convertToArrowArraySafely=false: |
    spark.range(1).select(F.pandas_udf(lambda s:s + 1.5, "int")("id").alias("v"))
  spark.sql.execution.pyspark.binaryAsBytes=false: '[type(v).__name__ for v in sql("SELECT X''00'' b").first()] + list(sql("SELECT X''00'' b").select(F.udf(lambda b:type(b).__name__)("b")).first())'
  spark.sql.execution.pythonUDF.arrow.enabled=false: spark.range(1).select(F.udf(lambda n:"1", "int")("id").alias("v"))
  spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype=true: spark.range(1).select(F.pandas_udf(lambda s:s.map(lambda _:str(s.dtype)), "string")("id").alias("v"))
  spark.sql.execution.pythonUDTF.arrow.enabled=false: |
    class One:
        def eval(self):
            yield ("1",)
    F.udtf(One, returnType="n int")()
  spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled=true: sql("SELECT * FROM VALUES 1, NULL t(n)").coalesce(1).select(F.udf(lambda n:repr(n))("n").alias("v"))
  spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName=false: spark.range(1).selectExpr("id a", "id + 1 b").groupBy("a").applyInPandas(lambda rows:rows[["b", "a"]], "a long, b long")
  spark.sql.pyspark.inferNestedDictAsStruct.enabled=true: 'spark.createDataFrame([({"a": 1},)], ["d"])'
  spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled=true: spark.createDataFrame([([None, 1],)], ["a"])
  spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled=true: 'spark.createDataFrame([({"a": 1, "b": "x"},)], ["m"])'

  spark.sql.files.ignoreCorruptFiles=true: &corrupt 'read({"a.parquet": {"parquet": "a int", "rows": [[1]]}, "b.parquet": "this is no Parquet"}, "a INT", "parquet")'
  spark.sql.columnNameOfCorruptRecord=bad: read('{"a":1}\nx', None, "json")
  spark.sql.parquet.mergeSchema=true: 'sorted(read({"a.parquet": {"parquet": "a int", "rows": [[1]]}, "b.parquet": {"parquet": "b int", "rows": [[2]]}}, None, "parquet").columns)'
  spark.sql.orc.mergeSchema=true: 'len(read({"a.orc": {"orc": "a int", "rows": [[1]]}, "b.orc": {"orc": "b int", "rows": [[2]]}}, None, "orc").columns)'
  spark.sql.parquet.binaryAsString=true: 'parquet({"b": [b"hi"], "l": [[b"x"]]})'
  spark.sql.parquet.inferTimestampNTZ.enabled=false: 'parquet({"t": [dt.datetime(2020, 1, 2)], "s": [{"t": dt.datetime(2020, 1, 2)}]})'
  spark.sql.legacy.parquet.nanosAsLong=true: |
    frame = parquet({"t": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")), "l": pa.array([[5]], pa.list_(pa.timestamp("ns", "UTC")))})
    try:  # Without it Spark fails, where Headrace reads a timestamp as Databricks does.
        rows = frame.collect() if frame.dtypes[0][1] == "bigint" else None
    except Exception:
        rows = None
    rows
  spark.sql.parquet.datetimeRebaseModeInRead=LEGACY: &ancient |
    days = [dt.date(200, 2, 27), dt.date(1000, 3, 6), dt.date(1582, 10, 14), dt.date(1582, 10, 15), None]
    moment = dt.datetime(1500, 1, 10, 12, tzinfo=dt.UTC)
    rows = {"d": days, "t": [moment] * 5, "n": [moment.replace(tzinfo=None)] * 5, "l": [[{"d": day}] for day in days]}
    parquet(rows | {"m": pa.array([[("k", day)] for day in days], pa.map_(pa.string(), pa.date32()))}).selectExpr("string(d) d", "string(t) t", "string(n) n", "string(l[0].d) l", "string(m['k']) m")
  spark.sql.parquet.datetimeRebaseModeInRead=EXCEPTION: *ancient
  spark.sql.parquet.int96RebaseModeInRead=LEGACY: &int96 'parquet({"t": [dt.datetime(1500, 1, 10, 12), dt.datetime(2020, 1, 1)]}, use_deprecated_int96_timestamps=True).selectExpr("string(t) t")'
  spark.sql.sources.partitionColumnTypeInference.enabled=false: 'read({"p=01/a.csv": "x"}, None, "csv")'
  spark.sql.sources.default=json: spark.read.load(files('{"a":1}', "json"))
  spark.sql.parquet.compression.codec=gzip: written("SELECT 1 a", "parquet")
  spark.sql.parquet.compression.codec=uncompressed: written("SELECT 1 a", "parquet")
  spark.sql.files.maxRecordsPerFile=1: written("VALUES 1, 2", "csv")
  spark.sql.sources.partitionOverwriteMode=dynamic  files: &overwritten_files |
    written("SELECT 1 n, 'a' p", "csv", by="p")
    written("SELECT 2 n, 'b' p", "csv", by="p", mode="overwrite")
  spark.sql.streaming.checkpointLocation=FOLDER/checkpoints: |
    spark.readStream.text(files("a", "txt")).writeStream.format("text").queryName("q").trigger(availableNow=True).start(f"{folder}/out").awaitTermination()
    spark.read.text(f"{folder}/out")

  spark.sql.sources.partitionOverwriteMode=dynamic: |
    table("n INT, p INT", "(1, 1)", more="PARTITIONED BY (p)")
    sql("INSERT OVERWRITE $t VALUES (2, 2)", "SELECT * FROM $t")
  spark.sql.storeAssignmentPolicy=LEGACY: |
    table("i INT, b TINYINT, s INT, m DECIMAL(3, 1), f SMALLINT, w INT, d DATE, l BIGINT", "(3000000000, -200, 'x', 123.45, 1e10, 12345678901.9, 'x', 1e30), (1, 2, ' -1.9', 1.25, -7.9e0, -1.5, '2020-01-02', double('NaN'))")
    sql("SELECT * FROM $t")
  spark.sql.storeAssignmentPolicy=LEGACY  UPDATE and MERGE: |
    table("i INT, j INT", "(1, 1)")
    sql("UPDATE $t SET i = 'x'", "MERGE INTO $t USING (SELECT 3000000000 v) ON true WHEN MATCHED THEN UPDATE SET j = v", "SELECT * FROM $t")
  spark.sql.storeAssignmentPolicy=LEGACY  named columns: |
    table("i INT, j INT")
    sql("INSERT INTO $t (j) VALUES (3000000000)", "SELECT * FROM $t")
  spark.sql.storeAssignmentPolicy=STRICT: |
    table("i INT, l BIGINT, s STRING", "(1, 1, 1)")
    try:
        sql("INSERT INTO $t VALUES (2L, 2, 2)")
    except Exception as error:
        assert "CANNOT_UP_CAST_DATATYPE" in str(error)
    sql("SELECT * FROM $t")
  spark.databricks.delta.schema.autoMerge.enabled=true: &new_column |
    table("n INT")
    saved("SELECT 1 n, 2 m")
  spark.databricks.delta.retentionDurationCheck.enabled=false: |
    table("n INT")
    conf("spark.sql.sources.parallelPartitionDiscovery.parallelism", "1")
    sql("VACUUM $t RETAIN 0 HOURS DRY RUN").count()
  spark.databricks.delta.replaceWhere.constraintCheck.enabled=false: |
    table("n INT")
    saved("SELECT 1 n", "overwrite", replaceWhere="n = 2")
  spark.databricks.delta.changeDataFeed.timestampOutOfRange.enabled=true: |
    history("(1)")
    sql(f"SELECT n FROM table_changes('{t}', '2999-01-01')")
  spark.databricks.delta.commitInfo.userMetadata=why: |
    saved("SELECT 1 n")
    sql("DESCRIBE HISTORY $t").select("userMetadata")
  spark.databricks.delta.write.txnAppId=job: |
    table("n INT")
    conf("spark.databricks.delta.write.txnVersion", "1")
    sql("INSERT INTO $t VALUES 1", "INSERT INTO $t VALUES 1", "SELECT * FROM $t")
  spark.databricks.delta.write.txnVersion=1: |
    table("n INT")
    conf("spark.databricks.delta.write.txnAppId", "job")
    sql("INSERT INTO $t VALUES 1", "INSERT INTO $t VALUES 1", "SELECT * FROM $t")
  spark.databricks.delta.properties.defaults.appendOnly=true: |
    table("n INT", "(1)")
    sql("DELETE FROM $t", "SELECT * FROM $t")
  spark.databricks.delta.streaming.allowSourceColumnRename=always: &renamed
    run: streamed_past("RENAME COLUMN m TO k", schemaTrackingLocation=folder)
    gives: [fails, 2]
  spark.databricks.delta.streaming.allowSourceColumnRenameAndDrop=always: *renamed
  spark.databricks.delta.streaming.allowSourceColumnDrop=always: &dropped
    run: streamed_past("DROP COLUMN m", schemaTrackingLocation=folder)
    gives: [fails, 2]
  spark.databricks.delta.streaming.allowSourceColumnTypeChange=always: &widened
    run: streamed_past("ALTER COLUMN m TYPE BIGINT", schemaTrackingLocation=folder)
    gives: [fails, 2]
  spark.databricks.sql.rescuedDataColumn.filePath.enabled=false:
    run: '"_file_path" in read(''{"a":1,"b":2}'', "a INT", "json", rescuedDataColumn="rest").first().rest'
    gives: [true, false]
  spark.databricks.cloudFiles.schemaInference.sampleSize.numFiles=1: &sampled
    run: '"rescued" in str(loaded({"a.json": ''{"a":1}'', "b.json": ''{"b":1}''}, "json", schemaEvolutionMode="rescue"))'
    gives: [false, true]
  spark.databricks.cloudFiles.schemaInference.sampleSize.numBytes=8b: *sampled

reading files:
  path=FOLDER/in: |
    files("a", "csv")
    reader(None, "csv").load()
  basePath=FOLDER/in: 'reader(None, "csv").load(files({"p=1/a.csv": "x"}) + "/p=1")'
  pathGlobFilter=a*: &two 'read({"a.csv": "1", "b.csv": "2"}, None, "csv")'
  modifiedAfter=2020-01-01T00:00:00: *two
  modifiedBefore=2020-01-01T00:00:01: *two
  timeZone=Asia/Tokyo: read("1", None, "csv", modifiedBefore="2020-01-01T05:00:00")
  recursiveFileLookup=true: 'read({"a.csv": "1", "x/y/b.csv": "2"}, None, "csv")'
  ignoreCorruptFiles=true: *corrupt
  maxFilesPerTrigger=1: &streamed 'batches(reader("n INT", "csv", stream=True).load(files({"a.csv": "1", "b.csv": "2"})))'
  maxBytesPerTrigger=1: *streamed
  fileNamePattern=a*:
    run: 'read({"a.csv": "1", "b.csv": "2"}, None, "csv").count()'
    gives: [2, 1]
  rescuedDataColumn=rest:
    run: read('{"a":1}', "a INT", "json").columns
    gives: [[a], [a, rest]]
  badRecordsPath=FOLDER/bad:
    run: len(read("1\nx", "a INT", "csv").collect())
    gives: [2, 1]
  readerCaseSensitive=false: &other_case
    run: read('{"A":1}', "a INT", "json", rescuedDataColumn="rest").first().a
    gives: [null, 1]
  parserCaseSensitive=false: *other_case
  schema=n INT:
    run: |
      more = "".join(f", {key} => '{value}'" for key, value in options.items())
      sql(f"SELECT * FROM read_files('{files('a', 'csv')}', header => false{more})").columns[0]
    gives: [_c0, n]
  pattern=a*:
    run: |
      table("_c0 STRING")
      more = "".join(f"PATTERN = '{value}'" for value in options.values())
      sql(f"COPY INTO $t FROM '{files({'a.csv': '1', 'b.csv': '2'})}' FILEFORMAT = CSV {more}").first()[0]
    gives: [2, 1]

reading csv:
  header=true: read("a\n1")
  sep=;: read("a;b")
  delimiter=;: read("a;b")
  quote=': read("'a,b'")
  escape=": read('"a""b"')
  comment=#: read("#a\nb")
  lineSep=|: read("a|b")
  multiLine=true: read('"a\nb"')
  nullValue=NA: read("NA")
  emptyValue=E: read('"",a')
  nanValue=N: read("N", "d DOUBLE")
  positiveInf=P: read("P", "d DOUBLE")
  negativeInf=M: read("M", "d DOUBLE")
  inferSchema=true: read("1")
  preferDate=false: read("2020-01-02", inferSchema=True)
  enforceSchema=false: read("b\n1", "a INT", header=True)
  maxColumns=2: read("a,b,c")
  ignoreLeadingWhiteSpace=true: read(" a ")
  ignoreTrailingWhiteSpace=true: read(" a ")
  mode=FAILFAST: read("x", "a INT")
  columnNameOfCorruptRecord=bad: read("x", "a INT, bad STRING")
  encoding=ISO-8859-1: read("é")
  charset=ISO-8859-1: read("é")
  timeZone=Asia/Tokyo: read("2020-01-02 03:04:05", "t TIMESTAMP")
  dateFormat=dd/MM/yyyy: read("02/01/2020", "d DATE")
  timestampFormat=dd/MM/yyyy HH: read("02/01/2020 03", "t TIMESTAMP")
  timestampNTZFormat=dd/MM/yyyy HH: read("02/01/2020 03", "t TIMESTAMP_NTZ")
  skipRows=1: {run: 'read("a\nb").count()', gives: [2, 1]}

reading json:
  lineSep=|: read('{"a":1}|{"a":2}')
  multiLine=true: read('{"a":\n1}', "a INT")
  primitivesAsString=true: read('{"a":1}')
  prefersDecimal=true: read('{"a":1.5}')
  dropFieldIfAllNull=true: read('{"a":1,"b":null}')
  inferTimestamp=true: read('{"a":"2020-01-02T03:04:05"}')
  allowComments=true: read('{/**/"a":1}', "a INT")
  allowSingleQuotes=false: read("{'a':1}", "a INT")
  allowUnquotedFieldNames=true: read("{a:1}", "a INT")
  allowNumericLeadingZeros=true: read('{"a":01}', "a INT")
  allowNonNumericNumbers=false: read('{"a":NaN}', "a DOUBLE")
  allowBackslashEscapingAnyCharacter=true: read(r'{"a":"\q"}', "a STRING")
  allowUnquotedControlChars=true: read('{"a":"\t"}', "a STRING")
  mode=DROPMALFORMED: read("x", "a INT")
  columnNameOfCorruptRecord=bad: read("x", "a INT, bad STRING")
  encoding=ISO-8859-1: read('{"a":"é"}', multiLine=True)
  charset=ISO-8859-1: read('{"a":"é"}', multiLine=True)
  timeZone=Asia/Tokyo: read('{"t":"2020-01-02 03:04:05"}', "t TIMESTAMP")
  dateFormat=dd/MM/yyyy: read('{"d":"02/01/2020"}', "d DATE")
  timestampFormat=dd/MM/yyyy HH: read('{"t":"02/01/2020 03"}', "t TIMESTAMP")
  timestampNTZFormat=dd/MM/yyyy HH: read('{"t":"02/01/2020 03"}', "t TIMESTAMP_NTZ")

reading xml:
  rowTag=s: read("<r><s><a>1</a></s></r>")
  attributePrefix=at_: read('<r k="1"><a>1</a></r>')
  valueTag=text: read('<r><a k="1">x</a></r>')
  excludeAttribute=true: read('<r k="1"><a>1</a></r>')
  ignoreSurroundingSpaces=false: read("<r><a> x </a></r>")
  ignoreNamespace=true: read('<r><n:a xmlns:n="n">1</n:a></r>', "a INT")
  nullValue=NA: read("<r><a>NA</a></r>", "a STRING")
  inferSchema=false: read("<r><a>1</a></r>")
  mode=DROPMALFORMED: read("<r><a>x</a></r>", "a INT")
  columnNameOfCorruptRecord=bad: read("<r><a>x</a></r>", "a INT, bad STRING").select("a", F.isnull("bad").alias("fine"))
  encoding=ISO-8859-1: {run: 'read("<r><a>é</a></r>").first().a', gives: [é, Ã©]}
  charset=ISO-8859-1: {run: 'read("<r><a>é</a></r>").first().a', gives: [é, Ã©]}
  timeZone=Asia/Tokyo: read("<r><t>2020-01-02 03:04:05</t></r>", "t TIMESTAMP")
  dateFormat=dd/MM/yyyy: read("<r><d>02/01/2020</d></r>", "d DATE")
  timestampFormat=dd/MM/yyyy HH: read("<r><t>02/01/2020 03</t></r>", "t TIMESTAMP")
  timestampNTZFormat=dd/MM/yyyy HH: read("<r><t>02/01/2020 03</t></r>", "t TIMESTAMP_NTZ")

reading parquet:
  mergeSchema=true: 'len(read({"a.parquet": {"parquet": "a int", "rows": [[1]]}, "b.parquet": {"parquet": "b int", "rows": [[2]]}}).columns)'
  datetimeRebaseMode=LEGACY: *ancient
  int96RebaseMode=LEGACY: *int96
reading orc:
  mergeSchema=true: 'len(read({"a.orc": {"orc": "a int", "rows": [[1]]}, "b.orc": {"orc": "b int", "rows": [[2]]}}).columns)'
reading avro:
  mergeSchema=true:
    run: 'read({"a.avro": {"avro": {"a": "int"}, "rows": [[1]]}, "b.avro": {"avro": {"b": "int"}, "rows": [[2]]}}).columns'
    gives: [[a], [a, b]]
reading text:
  wholetext=true: read("a\nb")
  lineSep=|: read("a|b")
  encoding=ISO-8859-1: {run: 'read("é").first()[0]', gives: [é, Ã©]}

loading files:
  format=text: {run: 'loaded("a,b")', gives: [[0], [1, '{"value":"a,b"}']]}
  schemaHints=a INT: {run: 'loaded("a\n1")', gives: [[1, '{"a":"1"}'], [1, '{"a":1}']]}
  inferColumnTypes=true: {run: 'loaded("a\n1")', gives: [[1, '{"a":"1"}'], [1, '{"a":1}']]}
  partitionColumns=: {run: 'loaded({"p=1/a.csv": "a\n1"})', gives: [[1, '{"a":"1","p":"1"}'], [1, '{"a":"1"}']]}
  includeExistingFiles=false: {run: 'loaded("a\n1")', gives: [[1, '{"a":"1"}'], [0]]}
  maxFilesPerTrigger=1: &two_loaded {run: 'loaded({"a.csv": "a\n1", "b.csv": "a\n2"})[0]', gives: [1, 2]}
  maxBytesPerTrigger=1: *two_loaded
  validateOptions=false: {run: 'loaded("a\n1", nonsense="1")[0]', gives: [fails, 1]}
  allowOverwrites=true:
    run: |
      loaded("a\n1")
      loaded("a\n22")
    gives: [[0], [1, '{"a":"22"}']]
  schemaEvolutionMode=none:
    run: |
      loaded({"a.csv": "a\n1"})
      loaded({"b.csv": "a,b\n2,3"})
    gives: [fails, [1, '{"a":"2"}']]
  schemaLocation=FOLDER/elsewhere:
    run: |
      import os
      loaded("a\n1")
      os.path.exists(f"{folder}/elsewhere")
    gives: [false, true]
  useStrictGlobber=true:
    run: |
      own = {f"cloudFiles.{key}": value for key, value in {"format": "text", **options}.items()}
      batches(spark.readStream.format("cloudFiles").options(**own).load(files({"x/a.txt": "1", "xy/a.txt": "2"}) + "/[x]"))
    gives: [[1, '{"value":"1"}', '{"value":"2"}'], [1, '{"value":"1"}']]

writing files:
  path=FOLDER/out: |
    sql("SELECT 'a'").write.format("text").options(**options).save()
    spark.read.text(f"{folder}/out")
  compression=gzip: written("SELECT 1", "json")
  compression=org.apache.hadoop.io.compress.GzipCodec: written("SELECT 1", "csv")
  compression=zstd: written("SELECT 1 a", "parquet")
  maxRecordsPerFile=1: written("VALUES 1, 2", "csv")
  partitionOverwriteMode=dynamic: *overwritten_files
  timeZone=Asia/Tokyo: written("SELECT 1 n, timestamp_seconds(0) p", "csv", by="p")
  checkpointLocation=FOLDER/checkpoint: |
    spark.readStream.text(files("a", "txt")).writeStream.format("text").options(**options).trigger(availableNow=True).start(f"{folder}/out").awaitTermination()
    spark.read.text(f"{folder}/out")
writing csv, writing json:
  timeZone=Asia/Tokyo: written("SELECT timestamp_seconds(0) t")
  dateFormat=dd/MM/yyyy: written("SELECT DATE '2020-01-02' d")
  timestampFormat=dd/MM/yyyy HH: written("SELECT timestamp_seconds(0) t")
  timestampNTZFormat=dd/MM/yyyy HH: written("SELECT TIMESTAMP_NTZ '2020-01-02 03:00:00' t")
  encoding=ISO-8859-1: written("SELECT 'é' s")
  charset=ISO-8859-1: written("SELECT 'é' s")
writing csv, writing json, writing text:
  lineSep=|: written("VALUES 'a', 'b'")
writing csv:
  header=true: written("SELECT 1 a")
  sep=;: written("SELECT 1, 2")
  delimiter=;: written("SELECT 1, 2")
  quote=': written("SELECT 'a,b'")
  escape=": written("""SELECT 'a"b'""")
  quoteAll=true: written("SELECT 1")
  escapeQuotes=false: written("""SELECT 'a"b'""")
  comment=%: written("SELECT '%a'")
  nullValue=NA: written("SELECT 1, string(NULL)")
  emptyValue=E: written("SELECT 1, ''")
  ignoreLeadingWhiteSpace=false: written("SELECT ' a '")
  ignoreTrailingWhiteSpace=false: written("SELECT ' a '")
  codec=gzip: written("SELECT 1")
  extension=tsv: written("SELECT 1")
writing json:
  ignoreNullFields=false: written("SELECT int(NULL) a")
writing parquet:
  parquet.compression=gzip: written("SELECT 1 a")

reading tables:
  path=FOLDER/table: |
    table("n INT")
    reader(None, "delta").load()
  versionAsOf=0: |
    table("n INT", "(1)")
    spark.read.options(**options).table(t)
  timestampAsOf=2000-01-01: |
    table("n INT")
    spark.read.options(**options).table(t)
  readChangeFeed=true: &feed_columns |
    history()
    spark.read.options(startingVersion=0, **options).table(t).columns
  readChangeData=true: *feed_columns
  startingVersion=2: &feed |
    history("(1)", "(2)")
    spark.read.options(**{"readChangeFeed": True, "startingVersion": 0} | options).table(t).select("n")
  endingVersion=1: *feed
  endingTimestamp=2000-01-01: *feed
  startingTimestamp=2000-01-01: |
    history("(1)")
    spark.read.options(readChangeFeed=True, **options).table(t).select("n")

streaming from tables:
  path=FOLDER/table: |
    table("n INT")
    reader(None, "delta", stream=True).load().columns
  readChangeFeed=true: &streamed_columns |
    history()
    spark.readStream.options(**options).table(t).columns
  readChangeData=true: *streamed_columns
  startingVersion=2: &streamed_table |
    table("n INT", "(1)", "(2)")
    batches(spark.readStream.options(**options).table(t))
  startingTimestamp=2999-01-01: *streamed_table
  maxFilesPerTrigger=1: *streamed_table
  maxBytesPerTrigger=1: *streamed_table
  skipChangeCommits=true: &updated |
    table("n INT", "(1)")
    sql("UPDATE $t SET n = 2")
    batches(spark.readStream.options(startingVersion=0, **options).table(t))
  ignoreChanges=true: *updated
  ignoreDeletes=true: |
    table("n INT", "(1)")
    sql("DELETE FROM $t")
    batches(spark.readStream.options(startingVersion=0, **options).table(t))
  allowSourceColumnRename=always: *renamed
  allowSourceColumnDrop=always: *dropped
  allowSourceColumnTypeChange=always: *widened
  schemaTrackingLocation=FOLDER/schemas: &tracked
    run: streamed_past("DROP COLUMN m", allowSourceColumnDrop="always")
    gives: [fails, 2]
  schemaLocation=FOLDER/schemas: *tracked
  withEventTimeOrder=true:
    run: |
      table("n INT", "(1)", "(2)")
      batches(spark.readStream.options(maxFilesPerTrigger=1, **options).table(t))[0]
    gives: [2, 1]

writing tables:
  path=FOLDER/table: |
    saved("SELECT 1 n")
    spark.read.format("delta").load(f"{folder}/table")
  mergeSchema=true: *new_column
  overwriteSchema=true: |
    table("n INT")
    saved("SELECT 'a' s", "overwrite")
  replaceWhere=p = 2: &overwritten |
    table("n INT, p INT", "(1, 1)", more="PARTITIONED BY (p)")
    saved("SELECT 2 n, 2 p", "overwrite")
  replaceUsing=p: *overwritten
  partitionOverwriteMode=dynamic: *overwritten
  txnAppId=job: |
    saved("SELECT 1 n", txnVersion=1)
    saved("SELECT 1 n", txnVersion=1)
  txnVersion=1: |
    saved("SELECT 1 n", txnAppId="job")
    saved("SELECT 1 n", txnAppId="job")
  userMetadata=why: |
    table("n INT")
    saved("SELECT 1 n")
    sql("DESCRIBE HISTORY $t LIMIT 1").select("userMetadata")
  checkpointLocation=FOLDER/checkpoint: |
    spark.readStream.text(files("a", "txt")).writeStream.format("delta").options(**options).trigger(availableNow=True).toTable(t).awaitTermination()
    spark.table(t)
