# Auto Loader (the default `reader`), read_files and COPY INTO. `files` is as in spark_cases.yml, in the volume
# /Volumes/c/s/v. A case expects `columns` and `rows`, or an `error` that `says` some things; `dropped` and
# `malformed` are 0 unless given. `_file_path` is left out of rescued values.
json columns are strings, with numbers as written:
  format: json
  files: '{"z": 1.10, "a": {"k": [1, 2.50], "é": "\u00e9"}, "b": true, "n": null}'
  columns: a string, b string, n string, z string, _rescued_data string
  rows: [['{"k":[1,2.50],"é":"é"}', "true", null, "1.10", null]]
inferColumnTypes:
  format: json
  options: {cloudFiles.inferColumnTypes: true}
  files: '{"z": 1.5, "a": {"k": [1]}}'
  columns: a struct<k:array<bigint>>, z double, _rescued_data string
  rows: [[{k: [1]}, 1.5, null]]
read_files infers the format and types:
  reader: READ_FILES
  files: {a.csv.gz: "id,day\n1,2024-01-02\n", b.CSV: "id,day\n2.5,\n"}
  columns: id double, day date, _rescued_data string
  rows: [[1.0, "2024-01-02", null], [2.5, null, null]]
read_files of mixed extensions: {reader: READ_FILES, files: {a.csv: "a", b.json: "{}"}, error: UNABLE_TO_INFER_FORMAT}
read_files with a schema has no header:
  {reader: READ_FILES, format: csv, options: {schema: "a int, b string"}, files: "1,x\n", columns: "a int, b string", rows: [[1, x]]}
evolution mode none has no rescued column:
  {reader: READ_FILES, format: json, options: {schemaEvolutionMode: none}, files: '{"a": 1}', columns: a bigint, rows: [[1]]}
hints override, add and reach inside:
  reader: READ_FILES
  format: json
  options: {schemaHints: "S.a int, l.element.x string, m map<string,string>, m.value int, `new one` decimal(3,1)"}
  files: '{"s": {"a": 1, "b": 2}, "l": [{"x": 1}], "m": {"k": 3}}'
  columns: l array<struct<x:string>>, m map<string,int>, s struct<a:int,b:bigint>, `new one` decimal(3,1), _rescued_data string
  rows: [[[{x: "1"}], [[k, 3]], {a: 1, b: 2}, null, null]]
a hint chooses the spelling:
  format: json
  options: {cloudFiles.schemaHints: id int}
  files: "{\"ID\": 1}\n{\"id\": 2}"
  columns: id int, _rescued_data string
  rows: [[null, {ID: 1}], [2, null]]
hints yield to a schema: {format: json, schema: a string, options: {cloudFiles.schemaHints: a int}, files: '{"a": 1, "b": 2}', rows: [["1"]]}
hints that do not parse: {format: json, options: {cloudFiles.schemaHints: "a 'int"}, files: "{}", error: CF_INVALID_SCHEMA_HINTS_OPTION}
misfits, unknown keys and other spellings are rescued:
  format: json
  schema: a int, s struct<x:int>, l array<int>, r array<struct<x:int>>
  options: {rescuedDataColumn: rest}
  files: |
    {"a": 1.7, "s": {"x": "no", "y": 2}, "l": [1, "x"], "r": [{"x": 1}, {"x": 2, "y": 3}], "other": {"k": 1}}
    {"A": 1, "s": 5, "gone": null}
  columns: a int, s struct<x:int>, l array<int>, r array<struct<x:int>>, rest string
  rows:
    - [null, {x: null}, null, [{x: 1}, {x: 2}], {a: 1.7, s: {x: "no", y: 2}, l: [1, x], r: [null, {y: 3}], other: {k: 1}}]
    - [null, null, null, null, {s: 5, A: 1}]
readerCaseSensitive off:
  format: json
  schema: a int
  options: {cloudFiles.schemaEvolutionMode: rescue, readerCaseSensitive: false}
  files: "{\"A\": 1}\n{\"A\": 1, \"a\": 2}"
  rows: [[1, null], [2, {A: 1}]]
a misfit is not malformed when it is rescued:
  {format: json, options: {cloudFiles.schemaHints: a int, mode: FAILFAST}, files: '{"a": "x"}', rows: [[null, {a: x}]]}
a broken line is rescued whole:
  {format: json, files: &broken "{\"a\": 1}\n{\"a\": \n{\"a\": 3}", rows: [["1", null], [null, {_corrupt_record: '{"a": '}], ["3", null]], malformed: 1}
a broken first line is no document:
  {format: json, files: "{\"a\": \n{\"a\": 3}", rows: [[null, {_corrupt_record: '{"a": '}], ["3", null]], malformed: 1}
a hinted corrupt column takes it:
  format: json
  options: {cloudFiles.schemaHints: _corrupt_record string}
  files: *broken
  rows: [["1", null, null], [null, '{"a": ', null], ["3", null, null]]
  malformed: 1
dropped records are counted: {format: json, options: {mode: DROPMALFORMED}, files: *broken, rows: [["1", null], ["3", null]], dropped: 1}
failfast names the line: {format: json, options: {mode: FAILFAST}, files: *broken, error: FAILED_READ_FILE, says: [/Volumes/c/s/v/a.json, line 2]}
COPY INTO lets no broken line through: {reader: COPY_INTO, format: JSON, files: *broken, error: FAILED_READ_FILE, says: [line 2]}
COPY INTO has no rescued column: {reader: COPY_INTO, format: JSON, files: '{"a": 1}', columns: a bigint, rows: [[1]]}
COPY INTO takes CSV by name and by pattern:
  reader: COPY_INTO
  format: CSV
  options: {header: true, pattern: "[ab].csv"}
  files: {a.csv: "x,y\n1,2", b.csv: "Y,x\n4,3", c.csv: "z\n5"}
  columns: x string, y string
  rows: [["1", "2"], ["3", "4"]]
json as people save it:
  format: json
  files:
    a.json: "\uFEFF[\r\n  {\r\n    \"a\": {\r\n \"k\": 1}\r\n  },\r\n  {\"a\": 2}\r\n]\r\n"
    b.json: "{\n  \"a\": 3\n}\n{\n  \"a\": 4\n}\n"
    c.json: '[{"a": 5}, {"a": 6}]'
    d.json: '{"a": 7}{"a": 8},'
    e.json: ""
    f.json: "\n\n[]\n"
    g.json: "[{\"a\": 9}\n,{\"a\": 10}\n]"
  rows: [['{"k":1}', null], ["2", null], ["3", null], ["4", null], ["5", null], ["6", null], ["7", null], ["8", null], ["9", null], ["10", null]]
a cut-off array loses no text:
  {format: json, schema: a int, options: {multiLine: true, rescuedDataColumn: rest}, files: "[{\"a\": 1},\n{", rows: [[null, {_corrupt_record: "[{\"a\": 1},\n{"}]], malformed: 1}
no json record at all: {format: json, files: "a,b\n1,2\n", error: CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE, says: [no record, line 1, not valid JSON]}
csv as people save it:
  reader: READ_FILES
  format: csv
  files:
    a.csv: "\uFEFFid,note\r\n\r\n1,\"two\r\nlines\"\r\n2,\"say \"\"hi\"\", twice\"\r\n"
    b.csv: "\n\nnote,id\n\"say \\\"hi\\\"\",3\n\"C:\\dir\\\",4\n5\" nail,5"
    c.csv: ""
    d.csv: "id,note\n"
  rows: [[1, "two\nlines", null], [2, 'say "hi", twice', null], [3, 'say "hi"', null], [4, "C:\\dir\\", null], [5, '5" nail', null]]
a stray opening quote swallows no record:
  format: csv
  files: "a,b\n1,\"open\n2,\"x\"\n3,y\n"
  rows: [["1", open, null], ["2", x, null], ["3", y, null]]
a quote left open under multiLine swallows no record:
  {format: csv, options: {multiLine: true}, files: "a,b\n\"1,x\n2,y\n", rows: [["1,x", null, null], ["2", y, null]], malformed: 1}
reordered columns under a schema: {format: csv, schema: "a int, b int", options: {header: true}, files: "B,a\n2,1", rows: [[1, 2]]}
other names under a schema go by position: {format: csv, schema: "a int, b int", options: {header: true}, files: "x,y\n1,2", rows: [[1, 2]]}
csv misfits and surplus fields are rescued:
  format: csv
  options: {cloudFiles.schemaHints: qty int}
  files: {a.csv: "id,qty\n1,two\n2,2,more\n3\n", b.csv: "ID,qty\n4,4"}
  rows: [["1", null, {qty: two}], ["2", 2, {_c2: more}], ["3", null, null], [null, 4, {ID: "4"}]]
  malformed: 1
csv without a header: {format: csv, options: {header: false}, files: {a.csv: "1\n", b.csv: "2,3\n"}, columns: "_c0 string, _c1 string, _rescued_data string", rows: [["1", null, null], ["2", "3", null]], malformed: 1}
undeclared semicolons: {format: csv, files: "a;b\n1,5;2\n", error: AMBIGUOUS_CSV_FILE, says: [a.csv, "sep to ';'"]}
undeclared tabs: {format: csv, files: "a\tb\n1\t2\n", error: AMBIGUOUS_CSV_FILE, says: ["sep to '\\t'"]}
a declared comma is believed: {format: csv, options: {sep: ","}, files: "a;b\n1;2\n", rows: [["1;2", null]]}
a line that names the separator: {format: csv, files: "sep=;\na;b\n1;2\n", error: AMBIGUOUS_CSV_FILE, says: [skipRows, "';'"]}
a title: {format: csv, files: &titled "Sales report\n\nid,town\n1,x\n", error: AMBIGUOUS_CSV_FILE, says: [a.csv, Sales report, skipRows]}
a padded title: {format: csv, files: "Sales,,\n,,\nid,town,n\n1,x,2\n", error: AMBIGUOUS_CSV_FILE, says: [skipRows]}
two title lines: {format: csv, files: "Sales\nExported 2024-01-02\nid,town\n1,x\n", error: AMBIGUOUS_CSV_FILE, says: [skipRows]}
a title without rows: {format: csv, files: "Sales\nid,town\n", error: AMBIGUOUS_CSV_FILE, says: [skipRows]}
skipRows: {format: csv, options: {skipRows: 1}, files: *titled, rows: [["1", x, null]]}
an undeclared encoding: {format: csv, files: &latin {a.csv: {text: "a\né\n", encoding: latin-1}}, error: FAILED_READ_FILE, says: [a.csv, encoding]}
a declared encoding: {format: csv, options: {encoding: windows-1252}, files: *latin, rows: [[é, null]]}
ignoreCorruptFiles hides no wrong encoding: {format: csv, options: {ignoreCorruptFiles: true}, files: *latin, error: FAILED_READ_FILE}
undeclared utf-16: {format: json, files: {a.json: {text: '{"a": 1}', encoding: utf-16}}, error: FAILED_READ_FILE, says: [encoding]}
undeclared utf-16 without a mark: {format: csv, files: {a.csv: {text: "a,b\n1,2", encoding: utf-16-le}}, error: FAILED_READ_FILE, says: [encoding]}
an unknown encoding: {format: csv, options: {encoding: rot13}, files: "a", error: INVALID_OPTION_VALUE}
an archive: {format: csv, files: {a.zip: "PK"}, error: NOT_SUPPORTED, says: [a.zip]}
a file that is not gzip: {format: csv, files: {a.csv.GZ: "a\n1\n"}, error: FAILED_READ_FILE, says: [a.csv.GZ]}
folders are walked, and hidden files skipped:
  format: text
  files: {a: "1", x/y/b: "2", _SUCCESS: "3", .c: "4", _tmp/d: "5"}
  columns: value string
  rows: [["1"], ["2"]]
Auto Loader's glob is a prefix: {format: text, load: "a*/b", files: &globbed {a1/b/x: "1", a1/c/b/x: "2", a2/bb: "3", c/b: "4"}, rows: [["1"], ["2"], ["3"]]}
the strict globber: {format: text, load: "a*/b", options: {cloudFiles.useStrictGlobber: true}, files: *globbed, rows: [["1"]]}
pathGlobFilter: {format: text, options: {pathGlobFilter: "b*"}, files: *globbed, rows: [["3"], ["4"]]}
a missing folder: {format: json, load: nope, files: "{}", error: PATH_NOT_FOUND}
an empty folder: {format: json, files: {_SUCCESS: ""}, error: CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE}
an empty folder with a schema: {format: json, schema: a int, files: {_SUCCESS: ""}, columns: a int, rows: []}
partition folders:
  format: json
  files: &parts {day=2024-01-02/n=1/a.json: '{"a": 1}', day=2024-01-03/n=2/a.json: '{"a": 2}'}
  columns: a string, day string, n string, _rescued_data string
  rows: [["1", "2024-01-02", "1", null], ["2", "2024-01-03", "2", null]]
typed partition folders: {reader: READ_FILES, format: json, files: *parts, columns: "a bigint, day date, n int, _rescued_data string"}
listed partition columns: {format: json, options: {cloudFiles.partitionColumns: "n, absent"}, files: *parts, rows: [["1", "1", null, null], ["2", "2", null, null]]}
no partition columns: {format: json, options: {cloudFiles.partitionColumns: ""}, files: *parts, rows: [["1", null], ["2", null]]}
a partition value that does not fit: {format: json, options: {cloudFiles.schemaHints: day int}, files: *parts, error: INVALID_PARTITION_VALUE}
a column that only some files take from a folder:
  {format: json, schema: "a int, p int", files: {a.json: '{"a": 1, "p": 5}', p=6/b.json: '{"a": 2}'}, rows: [[1, 5], [2, 6]]}
the wider Parquet type wins, and another is rescued:
  format: parquet
  files:
    a.parquet: {parquet: "n int, s int", rows: [[1, 1]]}
    b.parquet: {parquet: "n long, s string, extra date, N int", rows: [[2, x, 1, 7]]}
  columns: n bigint, s int, extra date, _rescued_data string
  rows: [[1, 1, null, null], [2, null, "1970-01-02", {s: x, N: 7}]]
nested Parquet values are rescued:
  format: parquet
  schema: s struct<a:int>, l array<struct<a:int>>
  options: {rescuedDataColumn: rest}
  files: {a.parquet: {parquet: "s struct<a:int,b:int>, l array<struct<a:int,b:int>>", rows: [[null, []], [{a: 1, b: 2}, [{a: 3, b: 4}]]]}}
  rows: [[null, [], null], [{a: 1}, [{a: 3}], {s: {b: 2}, l: [{a: 3, b: 4}]}]]
avro:
  format: avro
  files:
    a.avro:
      avro:
        n: ["null", int]
        wide: [int, long]
        day: {type: int, logicalType: date}
        at: {type: long, logicalType: timestamp-millis}
        suit: {type: enum, name: Suit, symbols: [A, B]}
        again: {type: array, items: Suit}
        either: ["null", string, long]
        m: {type: map, values: {type: record, name: Inner, fields: [{name: id, type: {type: string, logicalType: uuid}}]}}
      rows: [[null, 1, 1, 1000, A, [B], 5, {k: {id: 00000000-0000-0000-0000-000000000001}}]]
  columns: >-
    n int, wide bigint, day date, at timestamp, suit string, again array<string>,
    either struct<member0:string,member1:bigint>, m map<string,struct<id:string>>, _rescued_data string
  rows: [[null, 1, "1970-01-02", "1970-01-01 00:00:01+00:00", A, [B], {member0: null, member1: 5}, [[k, {id: 00000000-0000-0000-0000-000000000001}]], null]]
recursive avro: {format: avro, files: {a.avro: {avro: {next: ["null", Row]}, rows: []}}, error: NOT_SUPPORTED, says: [recursive]}
avro that is not: {format: avro, files: "hello, this is text", error: FAILED_READ_FILE, says: [a.avro]}
orc: {format: orc, files: {a.orc: {orc: "n int, l array<string>, t timestamp", rows: [[1, [x], 0]]}}, rows: [[1, [x], "1970-01-01 00:00:00+00:00", null]]}
xml columns are strings:
  format: xml
  options: {rowTag: r}
  files: "\uFEFF<?xml version=\"1.0\"?>\r\n<t><r id=\"1\"><a>x</a><b><c>2</c></b></r></t>"
  columns: _id string, a string, b string, _rescued_data string
  rows: [["1", x, <c>2</c>, null]]
xml misfits are rescued:
  reader: READ_FILES
  format: xml
  options: {rowTag: r, schemaHints: n int, ignoreNamespace: true}
  files: "<t><r><x:n>one</x:n><l>1</l></r><r><n>2</n><l>2</l><l>3</l></r></t>"
  rows: [[[1], null, {n: one}], [[2, 3], 2, null]]
xml types join across files:
  {reader: READ_FILES, options: {rowTag: r}, files: {a.xml: "<r><a>1</a></r>", b.xml: "<r><a u='x'>2.5</a><a/></r>"}, columns: "a array<struct<_VALUE:double,_u:string>>, _rescued_data string"}
broken xml: {format: xml, options: {rowTag: r}, files: "<t>\n<r><a></r></t>", error: FAILED_READ_FILE, says: [line 2]}
xml entities are not expanded:
  {format: xml, options: {rowTag: r}, files: '<!DOCTYPE r [<!ENTITY e "text">]><r><a>&e;</a></r>', error: FAILED_READ_FILE, says: [undefined entity]}
a misspelled option: {format: json, options: {cloudFiles.inferColumnType: true}, files: "{}", error: CF_UNKNOWN_OPTION_KEYS_ERROR, says: [inferColumnTypes]}
an option that is not built: {format: json, options: {singleVariantColumn: v}, files: "{}", error: NOT_SUPPORTED, says: [singleVariantColumn]}
a wrong option value: {format: csv, options: {header: maybe}, files: "a", error: INVALID_OPTION_VALUE}
an unknown format: {format: jsno, files: "{}", error: NOT_SUPPORTED, says: ["Did you mean 'json'"]}
new columns cannot be added to a given schema:
  {format: json, schema: a int, options: {cloudFiles.schemaEvolutionMode: addNewColumns}, files: "{}", error: CF_ADD_NEW_NOT_SUPPORTED}
json nested too deep: {format: json, files: {a.json: {repeat: ['{"a":', "[", 100000, "}"]}}, error: FILE_LIMIT_EXCEEDED, says: [a.json, "100 levels"]}
xml nested too deep: {format: xml, options: {rowTag: r}, files: {a.xml: {repeat: ["<r>", "<a>", 100, "</a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></r>"]}}, error: FILE_LIMIT_EXCEEDED}
too many columns: {format: csv, files: {a.csv: {repeat: ["a", ",", 30000, "\n"]}}, error: FILE_LIMIT_EXCEEDED, says: [20480 columns]}
maxColumns: {format: csv, options: {maxColumns: 2}, files: "a,b,c\n1,2,3", error: FILE_LIMIT_EXCEEDED, says: [2 columns]}
COPY INTO fills a column from any spelling: {reader: COPY_INTO, format: JSON, files: "{\"id\": 1}\n{\"ID\": 2}", rows: [[1], [2]]}
repeated xml elements are arrays of strings: {format: xml, options: {rowTag: r}, files: "<r><a>1</a><a>2</a></r>", rows: [[["1", "2"], null]]}
a glob stays in its folder: {reader: READ_FILES, format: text, load: "{.}{.}/v/a", files: {a: "1"}, error: INVALID_GLOB}
a glob is not absolute: {reader: READ_FILES, format: text, load: "{/,a}", files: {a: "1"}, error: INVALID_GLOB}
a pattern stays in its folder: {reader: COPY_INTO, format: TEXT, options: {pattern: ../v/a}, files: {a: "1"}, error: INVALID_GLOB}
a Delta table is not read as Parquet: {reader: READ_FILES, format: parquet, files: {_delta_log/0.json: "{}"}, error: DELTA_INVALID_FORMAT}
a long line of junk is one malformed record:
  {format: json, schema: a int, files: {a.json: {repeat: ["", "a-", 100000, ""]}}, rows: [[null]], malformed: 1}
semicolons beside a comma in a name:
  {reader: READ_FILES, format: csv, files: &priced "name;price, EUR\nbolt;1,5\nnut;2\n", error: AMBIGUOUS_CSV_FILE, says: ["sep to ';'"]}
semicolons beside a comma in a name, declared:
  {reader: COPY_INTO, format: csv, options: {header: true, sep: ;}, files: *priced, rows: [[bolt, "1,5"], [nut, "2"]]}
tabs beside more commas: {format: csv, files: "name, first, last\tprice, EUR\na, b, c\t1,5\n", error: AMBIGUOUS_CSV_FILE, says: ["sep to '\\t'"]}
semicolons in a later file of the same header:
  {format: csv, files: {a.csv: "name;price, EUR\nx,y\n", b.csv: *priced}, error: AMBIGUOUS_CSV_FILE, says: [b.csv]}
semicolons and decimal commas without a header: {reader: COPY_INTO, format: csv, files: "bolt;1,5\nnut;2,25\n", error: AMBIGUOUS_CSV_FILE}
semicolons and some commas without a header: {reader: COPY_INTO, format: csv, files: "a,b;1\nc;2\n", error: AMBIGUOUS_CSV_FILE}
semicolons beside a comma in a header alone: {format: csv, files: "name;price, EUR\n", error: AMBIGUOUS_CSV_FILE}
a header of two rows: {format: csv, files: "Part,,Sale,\nid,name,price,day\n1,bolt,1.5,x\n", error: AMBIGUOUS_CSV_FILE, says: [skipRows]}
a column without a name: {format: csv, files: "id,,n\n1,x,2\n", columns: "id string, _c1 string, n string, _rescued_data string"}
a semicolon in one name: {format: csv, files: "id,a;b\n1,x\n", rows: [["1", x, null]]}
bars in values without a header: {reader: COPY_INTO, format: csv, files: "1,a|b\n2,c|d\n", rows: [["1", a|b], ["2", c|d]]}
a numbered name that is taken: {format: csv, files: "a,a,a1\n1,2,3\n", error: COLUMN_ALREADY_EXISTS}
nested keys differing in case are rescued:
  {reader: READ_FILES, format: json, files: &cased "{\"s\": {\"val\": 1}}\n{\"s\": {\"Val\": 2.5}}", rows: [[{val: 1}, null], [{val: null}, {s: {Val: 2.5}}]]}
keys differing in case with nowhere to rescue them:
  {reader: READ_FILES, format: json, options: {schemaEvolutionMode: none}, files: *cased, error: COLUMN_ALREADY_EXISTS}
COPY INTO makes one column of keys differing in case: {reader: COPY_INTO, format: json, files: *cased, rows: [[{val: 1.0}], [{val: 2.5}]]}
COPY INTO of a record with both spellings: {reader: COPY_INTO, format: json, files: '{"val": 1, "Val": 2}', error: COLUMN_ALREADY_EXISTS}
Parquet names differing in case are rescued:
  {format: parquet, files: &both {a.parquet: {parquet: "val int, Val int", rows: [[1, 2]]}}, rows: [[1, {Val: 2}]]}
COPY INTO of Parquet with both spellings: {reader: COPY_INTO, format: parquet, files: *both, error: COLUMN_ALREADY_EXISTS}
COPY INTO merges Parquet structs whose names differ in case:
  reader: COPY_INTO
  format: parquet
  options: {mergeSchema: true}
  files: {a.parquet: {parquet: "s struct<a:int>", rows: [[{a: 1}]]}, b.parquet: {parquet: "S struct<A:int,b:int>", rows: [[{A: 2, b: 3}]]}}
  rows: [[{a: 1, b: null}], [{a: 2, b: 3}]]
Avro names differing in case:
  {reader: COPY_INTO, format: avro, files: {a.avro: {avro: {val: int, Val: int}, rows: [[1, 2]]}}, error: COLUMN_ALREADY_EXISTS}
a key in another case at the end of a large file:
  reader: SPARK_READ
  format: json
  files: {a.json: {repeat: ["", "{\"k\": 1, \"val\": 1}\n", 60000, "{\"k\": 2, \"Val\": 2}\n"]}}
  error: COLUMN_ALREADY_EXISTS
