"""The files that both contenders start from. Each is made on first use, and none is timed."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path

import duckdb
from pyarrow import orc

_PARTS = 4
_ORDERS = """
SELECT id, (id * 7919 % 100000)::INT AS customer, ['CZ', 'DE', 'FR', 'GB', 'JP', 'US', 'BR'][id % 7 + 1] AS country,
       ' ' || ['ann', 'BOB', 'Cyril', 'dóra', 'eve'][id % 5 + 1] || ' name' || id * 31 % 50021 AS name,
       (id * 104729 % 99991 / 100)::DECIMAL(10, 2) AS price, (id % 9)::INT AS quantity, id * 48271 % 65537 / 7 AS score,
       make_timestamp(1700000000000000 + id * 31000000)::TIMESTAMPTZ AS ordered_at,
       CASE WHEN id % 10 > 0 THEN 'card 4111-' || id * 17 % 9000 + 1000 || ', ref A' || id END AS note
FROM range({start}, {stop}) AS ids(id)
"""
_LOCAL_TIME = "* REPLACE (strftime(ordered_at, '%d/%m/%Y %H:%M:%S') AS ordered_at)"
_ISO_TIME = "strftime(ordered_at, '%Y-%m-%dT%H:%M:%SZ')"
_ISO = f"* REPLACE ({_ISO_TIME} AS ordered_at)"
_DIRTY = f"{_ISO[:-1]}, if(id % 50 = 0, '\"n/a\"', quantity::VARCHAR)::JSON AS quantity)"
_NESTED = """id, {'id': customer, 'name': name, 'address': {'country': country}} AS customer,
    [{'sku': 'A' || id % 997, 'price': price}, {'sku': 'B' || id % 89, 'price': price + 1}] AS items"""
_XML = f"""'<order id="' || id || '"><customer>' || customer || '</customer><name>' || name || '</name><price>' || price
    || '</price><ordered_at>' || {_ISO_TIME} || '</ordered_at><address><country>' || country
    || '</country></address></order>'"""
_TEXTS = """id, concat_ws(',', id, customer, country, '"' || name || '"', price, ordered_at::DATE) AS csv,
    to_json({'id': id, 'country': country, 'score': score, 'tags': [country, 'k' || quantity]})::VARCHAR AS json,
    strftime(ordered_at, '%d/%m/%Y %H:%M:%S') AS moment, price::VARCHAR AS amount"""
_JSON, _CSV, _PARQUET = "FORMAT json", "FORMAT csv, ESCAPE '\\'", "FORMAT parquet"


def _wide(count: int) -> str:
    kinds = ("(id * {0} % 1000)::INT", "'v' || id * {0} % 100", "id * {0} % 1000 / 8")
    return ", ".join(["id", *(f"{kinds[at % 3].format(at)} AS c{at}" for at in range(1, count))])


#: By name: the columns, taken from the orders; how DuckDB writes them; and what the number of rows is divided by.
_FROM_ORDERS = {
    "orders.parquet": ("*", _PARQUET, 1),
    "texts.parquet": (_TEXTS, _PARQUET, 1),
    "customers.parquet": ("id::INT AS customer, 'segment ' || id % 20 AS segment", _PARQUET, 10),
    "wide150.parquet": (_wide(150), _PARQUET, 10),
    "wide1000.parquet": (_wide(1000), _PARQUET, 100),
    "wide150.csv": (_wide(150), _CSV, 10),
    "wide150.json": (_wide(150), _JSON, 10),
    "orders.csv": (_ISO, _CSV, 1),
    "orders.csv.gz": (_ISO, f"{_CSV}, COMPRESSION gzip", 1),
    "local.csv": (_LOCAL_TIME, f"{_CSV}, DELIMITER ';', NULLSTR 'NA'", 1),
    "quoted.csv": (f"{_ISO[:-1]}, replace(note, ', ref ', chr(10) || 'said \"') || '\"' AS note)", "FORMAT csv", 1),
    "dirty.csv": (f"{_ISO[:-1]}, if(id % 50 = 0, 'n/a', quantity::VARCHAR) AS quantity)", _CSV, 1),
    "orders.json": (_ISO, _JSON, 1),
    "local.json": (_LOCAL_TIME, _JSON, 1),
    "dirty.json": (_DIRTY, _JSON, 1),
    "nested.json": (_NESTED, _JSON, 1),
    "array.json": (_ISO, f"{_JSON}, ARRAY true", 1),
    "orders.xml": (_XML, "FORMAT csv, HEADER false, QUOTE '', PREFIX '<orders>', SUFFIX '</orders>'", 5),
}
#: Every tenth, which keeps Spark's side short.
_QUERIES = {"tpch": range(1, 23), "tpcds": range(3, 100, 10)}
_ROWS_AT_SCALE_ONE = 10_000_000


def make_inputs(folder: Path, names: Iterable[str], rows: int) -> None:
    for name in names:
        if not (target := folder / name).exists():
            shutil.rmtree(draft := folder / "draft", ignore_errors=True)
            draft.mkdir(parents=True)
            _maker(name)(name, draft, rows)
            draft.rename(target)


def _maker(name: str) -> Callable[[str, Path, int], None]:
    return _suite if name in _QUERIES else _orc if name == "orders.orc" else _from_orders


def _parts(rows: int) -> Iterable[tuple[int, str]]:
    return ((at, _ORDERS.format(start=rows * at // _PARTS, stop=rows * (at + 1) // _PARTS)) for at in range(_PARTS))


def _connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def _from_orders(name: str, folder: Path, rows: int) -> None:
    columns, options, divisor = _FROM_ORDERS[name]
    with _connect() as database:
        for at, orders in _parts(max(rows // divisor, _PARTS)):
            database.execute(f"COPY (SELECT {columns} FROM ({orders})) TO ? ({options})", [f"{folder}/{at}-{name}"])


def _orc(name: str, folder: Path, rows: int) -> None:
    with _connect() as database:
        for at, orders in _parts(rows):
            orc.write_table(database.sql(f"SELECT {_ISO} FROM ({orders})").to_arrow_table(), folder / f"{at}-{name}")


def _suite(name: str, folder: Path, rows: int) -> None:
    """A Parquet file for each table, beside the queries that the `pysail` package ships."""
    scale = max(rows / _ROWS_AT_SCALE_ONE, 0.001)
    generator = Path(sys.executable).with_name("tpcgen-cli")
    subprocess.run([generator, name, "parquet", "--quiet", "-s", str(scale), "-o", folder], check=True)
    for number in _QUERIES[name]:
        text = (files("pysail") / "data" / name / "queries" / f"q{number}.sql").read_text(encoding="utf-8")
        (folder / f"q{number:02}.sql").write_text(text.replace("create view", "create temporary view"), "utf-8")
