"""Seeded properties: the fast routes and the size of chunks change no result."""

import csv
import io
import json
import random
from operator import ne

import pyarrow as pa
import pytest

from headrace.files import Reader, lines
from headrace.files.formats import columnar, json_bulk, json_files
from headrace.files.formats.csv_dialect import Dialect
from headrace.files.options import Options
from headrace.files.schemas import arrow_type
from headrace.files.settings import Settings
from headrace.home import Home
from tests.files.scenarios import plain_rows, read, save_files

_WHOLE = ["0", "7", "-12", "123456789"]
_REAL = ["1.5", "-0.25", "12.0", "0.0001", "123456789.123456", "1.234567890123", "-0.0"]
_TEXT = ['"x"', '""', '"é\\u00e9\\n\\"\\/"', '"\\ud83d\\ude00"', '"\\u0000\\u001f\\u007f"', '"{\\"i\\": 1.10}"']
_CLEAN = {
    "i": _WHOLE,
    "d": _WHOLE + _REAL,
    "f": _REAL,
    "m": ["1.25", "7", "-0.1", "99999999.99"],
    "b": ["true", "false"],
    "s": _TEXT + _WHOLE + _REAL,
    "day": ['"2024-01-02"', '"1500-02-28"'],
    "t": ['"2024-01-02T03:04:05"', '"2024-01-02 03:04:05.12Z"', '"2024-07-02T03:04:05.123456-03:30"'],
    "n": ['"2024-01-02 03:04:05.5"'],
    "p1": ['{"k": 1.5, "n": null, "é": 2}', "{}"],
    "c": ['{"k":[1.5,"é\\n"],"k2":{}}', "[]"],
    "o": ['{"x": 1, "l": [1.5, null]}', "{}", '{"l": []}'],
    'a.b "é"': ['[{"k": "v\\u00e9\\t"}, null]', "[]"],
}
_SURPRISES = [
    *[
        "1.10",
        "0.000001",
        "1e3",
        "-0",
        "1.7",
        "0.30000000000000004",
        "3000000000",
        "9" * 20,
        "1e999",
        "NaN",
        "03",
        "1 2",
        "1,",
    ],
    *['"5"', '"2024-02-30"', '"\\ud83d"', '"\\q"', "'x'", '"\\u001F"', '["\\u001F"]', "true", "tru", "truefalse"],
    *["[1,]", "[,1]", "[1 2]", '["x"]', '{"x": 1,}', '{"x": 1, "x": 2}', '{"X": 1}', '{"y": {"z": [1.50]}}', "[1}"],
]
_SCHEMA = """i int, d double, f float, m decimal(12,2), b boolean, s string, day date, t timestamp, n timestamp_ntz,
    c string, p1 map<string,double>, o struct<x:bigint,l:array<double>>,
    `a.b "é"` array<struct<k:string>>, _corrupt_record string"""
_READS = {
    "declared": (Reader.SPARK_READ, {}, _SCHEMA),
    "some declared": (Reader.SPARK_READ, {"mode": "DROPMALFORMED"}, "s string, i bigint, o map<string,string>"),
    "rescuing": (Reader.AUTO_LOADER, {"rescuedDataColumn": "rest", "timeZone": "Europe/Prague"}, _SCHEMA),
    "objects as text": (Reader.SPARK_READ, {}, "p1 string, o string, c string, d float, f decimal(9,3)"),
    "inferred": (Reader.SPARK_READ, {}, None),
    "inferred times": (Reader.SPARK_READ, {"inferTimestamp": "true", "primitivesAsString": "true"}, None),
    "read_files": (Reader.READ_FILES, {}, None),
    "strings": (Reader.AUTO_LOADER, {}, None),
}


def _json_line(chance, surprise):
    keys = chance.sample(list(_CLEAN), chance.randint(1, len(_CLEAN)))
    members = {key: chance.choice([*_CLEAN[key], "null"]) for key in keys}
    if surprise:
        members[chance.choice([*keys, "other"])] = surprise
    spelled = (f"{json.dumps(key, ensure_ascii=chance.random() < 0.5)}: {value}" for key, value in members.items())
    return "{" + chance.choice([",", ", "]).join(spelled) + "}"


def _outcome(home, *arguments):
    schema, table, staged = read(home, *arguments, metadata=True)
    assert table.schema.types[:-1] == [arrow_type(field.dataType) for field in schema]
    return schema, plain_rows(table), staged.dropped, staged.malformed


@pytest.fixture
def bulk_rows(monkeypatch):
    """Counts what each of DuckDB's routes has read."""
    counts = {"copy": 0, "columns": 0}

    def count(name):
        method = getattr(json_bulk.BulkReader, name)

        def counted(*arguments):
            result = method(*arguments)
            counts[name] += result is not None
            return result

        monkeypatch.setattr(json_bulk.BulkReader, name, counted)

    for name in counts:
        count(name)
    return counts


@pytest.mark.parametrize("how", _READS)
def test_duckdb_reads_json_as_the_exact_decoder_does(how, tmp_path, monkeypatch, bulk_rows):
    chance, (reader, options, schema) = random.Random(how), _READS[how]
    files = {"p=1/clean [1].json": "\r\n".join(_json_line(chance, None) for _ in range(80)) + "\n\n"}
    files["p=2/plain.json"] = '{"i": 1, "s": "x"}\n{"i": null}'
    for number, surprise in enumerate(chance.sample(_SURPRISES, 12)):
        files[f"p=2/{number}.json"] = "\n".join(_json_line(chance, each) for each in (None, surprise, None))
    save_files(tmp_path / "in", files, "json")
    arguments = (Home(tmp_path), reader, "json", [tmp_path / "in"], options, schema)
    exact = _outcome(*arguments)
    assert bulk_rows == {"copy": 0, "columns": 0}
    monkeypatch.setattr(json_files, "BULK_BYTES", 1)
    monkeypatch.setattr(json_files, "BULK_LINES", 1)
    monkeypatch.setattr(json_files, "_SAMPLE_LINES", 2)
    monkeypatch.setattr(lines, "CHUNK_CHARACTERS", 3000)
    fast = _outcome(*arguments)
    assert [pair for rows in zip(fast[1], exact[1], strict=True) for pair in zip(*rows, strict=True) if ne(*pair)] == []
    assert fast == exact
    assert bulk_rows["columns"] and (bulk_rows["copy"] or how == "inferred times")


@pytest.mark.parametrize("reader", [Reader.SPARK_READ, Reader.AUTO_LOADER])
def test_times_and_decimals_in_any_form_take_the_fast_route(reader, tmp_path, monkeypatch, bulk_rows):
    chance = random.Random(1)
    times = [*["02/01/2024 03:04", "31/03/2024 02:30"] * 9, "30/02/2024 03:04", "2024-01-02", "", None, 17]
    numbers = [*["1.50", 2.25] * 9, "1,000.126", "x", "9" * 9, None]

    def pair():
        return chance.choice([None, *[{"t": chance.choice(times), "m": chance.choice(numbers)}] * 5])

    records = [
        {"t": chance.choice(times), "l": chance.choice([None, [], [pair(), pair()]]), "k": {"a": chance.choice(times)}}
        for _ in range(300)
    ]
    save_files(tmp_path / "in", "\n".join(map(json.dumps, records)), "json")
    options = {"timestampFormat": "dd/MM/yyyy HH:mm", "timeZone": "Europe/Prague", "rescuedDataColumn": "rest"}
    schema = "t timestamp, l array<struct<t: timestamp, m: decimal(8, 2)>>, k map<string, timestamp>"
    arguments = (Home(tmp_path), reader, "json", [tmp_path / "in"], options, schema)
    exact = _outcome(*arguments)
    monkeypatch.setattr(json_files, "BULK_LINES", 1)
    assert _outcome(*arguments) == exact and bulk_rows["columns"]


@pytest.mark.parametrize("surprise", [None, "1.10", '["\\u001F"]', '{"x": 1, "x": 2}', "tru"])
def test_unknown_keys_are_rescued_alike_on_both_routes(surprise, tmp_path, monkeypatch, bulk_rows):
    chance = random.Random(surprise)
    in_order = '{"i": 1, "d": 1.5, "s": "é\\u00e9\\n", "o": {"x": [1, null]}, "b": null}'
    texts = [
        in_order,
        '{"i": 2, "d": null}',
        *(_json_line(chance, surprise if n % 9 == 0 else None) for n in range(200)),
    ]
    save_files(tmp_path / "in", {"1.json": "\n".join(texts), "2.json": in_order}, "json")
    schema = "i int, f float, m decimal(12,2), day date, t timestamp, n timestamp_ntz, c string"
    arguments = (Home(tmp_path), Reader.READ_FILES, "json", [tmp_path / "in"], {"rescuedDataColumn": "rest"}, schema)
    exact = _outcome(*arguments)
    monkeypatch.setattr(json_files, "BULK_LINES", 1)
    assert _outcome(*arguments) == exact and bulk_rows["columns"]


def test_unknown_csv_columns_are_rescued_with_and_without_other_leftovers(tmp_path):
    save_files(tmp_path / "in", 'a,b,"c"""\n1,"\x1f""é",y\nx,2,\n3,,\n4,5\n5,,6,7', "csv")
    arguments = (Reader.READ_FILES, "csv", [tmp_path / "in"], {"header": "true", "rescuedDataColumn": "r"}, "a int")
    path = f',"_file_path":{json.dumps(str(next((tmp_path / "in").iterdir())))}}}'
    members = ['"b":"\\u001f\\"é","c\\"":"y"', '"a":"x","b":"2"', None, '"b":"5"', '"c\\"":"6","_c3":"7"']
    assert read(Home(tmp_path), *arguments)[1]["r"].to_pylist() == [each and f"{{{each}{path}" for each in members]


def test_floats_are_rounded_once_and_objects_keep_their_text(tmp_path, monkeypatch, bulk_rows):
    monkeypatch.setattr(json_files, "BULK_LINES", 1)
    objects = ['{"a":[1.5,"é\\n"]}', '{"a": 1}', '["\\/"]', "[1.50]", '["\\u00e9"]']
    floats = ["0.12345678901234567", "16777217.00000000000001"]
    save_files(tmp_path / "in", "\n".join(f'{{"o":{o},"f":{f}}}' for o in objects for f in floats), "json")
    _, table, _ = read(Home(tmp_path), Reader.SPARK_READ, "json", [tmp_path / "in"], {}, "o string, f float")
    assert table["o"].to_pylist()[::2] == objects and bulk_rows["columns"]
    assert table["f"].to_pylist()[:2] == [0.12345679104328156, 16777218.0]


def test_numbers_in_a_string_column_keep_their_digits(tmp_path, bulk_rows):
    chance = random.Random(0)

    def digits(most):
        return "".join(chance.choices("0000123456789", k=chance.randint(1, most)))

    numbers = [f"{chance.choice(['', '-'])}{int(digits(chance.choice([1, 16])))}.{digits(16)}" for _ in range(20_000)]
    save_files(tmp_path / "in", "\n".join(f'{{"a": {number}}}' for number in numbers), "json")
    _, table, _ = read(Home(tmp_path), Reader.AUTO_LOADER, "json", [tmp_path / "in"], {})
    assert table["a"].to_pylist() == numbers and bulk_rows["columns"]


@pytest.mark.parametrize("reader", [Reader.AUTO_LOADER, Reader.READ_FILES])
def test_wide_records_take_the_fast_route(reader, tmp_path, monkeypatch, bulk_rows):
    monkeypatch.setattr(json_files, "BULK_BYTES", 1)
    save_files(tmp_path / "in", json.dumps({f"column_{n}": "x" for n in range(500)}), "json")
    _, table, _ = read(Home(tmp_path), reader, "json", [tmp_path / "in"], {})
    assert (plain_rows(table), bulk_rows["copy"]) == ([["x"] * 500 + [None]], 1)


@pytest.mark.parametrize("position", range(0, 12, 3))
def test_a_surprise_is_found_wherever_blocks_end(position, tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "BULK_BYTES", 1)
    monkeypatch.setattr(json_files, "_SCAN_BYTES", 14 + position)
    texts = ['{"a": 1}'] * 12
    texts[position] = '{"a": 1.7}'
    save_files(tmp_path / "in", "\n".join(texts), "json")
    _, table, _ = read(Home(tmp_path), Reader.SPARK_READ, "json", [tmp_path / "in"], {}, "a int")
    assert table["a"].to_pylist() == [None if index == position else 1 for index in range(12)]


@pytest.mark.parametrize("seed", range(12))
def test_csv_that_python_wrote_reads_back_in_chunks_of_any_size(seed, tmp_path, monkeypatch):
    chance, text = random.Random(seed), io.StringIO()
    separator = chance.choice(",;\t|")
    parts = ["a", "é", " ", '"', "\n", "\n\n", separator, "#", "1"]
    rows = [[f"r{n}", *("".join(chance.choices(parts, k=chance.randint(0, 4))) for _ in "ab")] for n in range(30)]
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["id", "a", "b"], *rows])
    save_files(tmp_path / "in", {"1.csv": text.getvalue(), "2.csv": text.getvalue()}, "csv")
    monkeypatch.setattr(lines, "CHUNK_CHARACTERS", chance.choice([16, 50, 200, 10_000]))
    options = {"sep": separator} | chance.choice([{}, {"multiLine": "true", "escape": '"'}])
    _, table, staged = read(Home(tmp_path), Reader.AUTO_LOADER, "csv", [tmp_path / "in"], options)
    assert plain_rows(table) == [[*(value or None for value in row), None] for row in rows] * 2
    assert staged.malformed == 0


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize("seed", [*range(9), 80])
def test_every_line_of_any_text_is_a_row_or_is_counted(format, seed, tmp_path):
    chance = random.Random(seed)
    parts = ['"', "\\", ",", ",", "'", "{", "}", ":", '"a"', "1", " ", "é", "/*", "\x00", "\ufeff"]
    texts = ["x" + "".join(chance.choices(parts, k=chance.randint(0, 9))) for _ in range(40)]
    texts = [text[1:] if text[1:].strip() and index else text for index, text in enumerate(texts)]
    save_files(tmp_path / "in", "\n".join(texts), format)
    options = {"mode": chance.choice(["PERMISSIVE", "DROPMALFORMED"])}
    options |= chance.choice([{}, {"escape": '"'}, {"ignoreLeadingWhiteSpace": "true"}, {"quote": ""}, {"sep": ",,"}])
    _, _, staged = read(Home(tmp_path), Reader.SPARK_READ, format, [tmp_path / "in"], options, "a string, b int")
    assert staged.rows + staged.dropped == len(texts)


def test_parquet_that_already_fits_is_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "COPY_BYTES", 1)
    save_files(tmp_path / "in", {"a.parquet": {"parquet": "a int", "rows": [[1]]}}, "parquet")
    arguments = (Home(tmp_path), Reader.SPARK_READ, "parquet", [tmp_path / "in"], {})
    _, _, staged = read(*arguments)
    assert staged.paths[0].read_bytes() == (tmp_path / "in/a.parquet").read_bytes()
    assert read(*arguments, "a long")[1] == pa.table({"a": [1]})


@pytest.mark.parametrize(
    "options",
    [{}, {"escape": '"'}, {"ignoreLeadingWhiteSpace": "true"}, {"ignoreTrailingWhiteSpace": "true"}, {"escape": ""}],
)
@pytest.mark.parametrize("reader", [Reader.SPARK_READ, Reader.AUTO_LOADER])
def test_csv_records_are_judged_and_respelled_together_as_one_by_one(reader, options, tmp_path):
    chance, parts = random.Random(0), ['"', '"', '\\"', "\\", ",", ',"', '",', " ", "a", "\n"]
    records = pa.array("".join(chance.choices(parts, k=chance.randint(1, 7))) for _ in range(3000))
    dialect = Dialect(Settings(Home(tmp_path), reader, Options(reader, options), False, False, "UTC"))
    assert dialect.are_well_formed(records).tolist() == list(map(dialect.is_well_formed, records.to_pylist()))
    together = dialect.parse(records, 1)
    dialect._escaping, dialect._trimmable = None, r"\b\B"
    assert [columns for _, columns in together] == [columns for _, columns in dialect.parse(records, 1)]
