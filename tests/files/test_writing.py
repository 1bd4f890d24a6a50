"""Save modes and their guards. test_as_spark.py checks the files' content."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headrace.errors import HeadraceError
from headrace.files import Reader, shuffling, write_files
from headrace.home import Home
from tests.files.scenarios import plain_rows, read
from tests.files.tables import TABLES

OUT = "/Volumes/c/s/v/out"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def save(home, table, mode="error", format="parquet", keys=(), path=OUT, **options):
    folder = home.root.parent / "engine"
    folder.mkdir(exist_ok=True)
    pq.write_table(pa.table(table), folder / "0.parquet")
    write_files(home, folder, format, path, options, mode=mode, partition_by=keys)


def rows(home, format="parquet"):
    return sorted(plain_rows(read(home, Reader.SPARK_READ, format, [OUT], {})[1]))


@pytest.mark.parametrize(
    ("mode", "options", "expected"),
    [
        ("append", {}, [[1, "a"], [2, "b"], [3, "b"]]),
        ("ignore", {}, [[1, "a"], [2, "b"]]),
        ("overwrite", {}, [[3, "b"]]),
        ("overwrite", {"partitionOverwriteMode": "DYNAMIC"}, [[1, "a"], [3, "b"]]),
    ],
)
def test_modes(home, mode, options, expected):
    save(home, {"n": [1, 2], "p": ["a", "b"]}, keys=["p"])
    save(home, {"n": [3], "p": ["b"]}, mode, keys=["p"], **options)
    assert rows(home) == expected
    assert not list(home.volumes.rglob(".*"))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"mode": "error"}, "PATH_ALREADY_EXISTS"),
        ({"mode": "upsert"}, "INVALID_SAVE_MODE"),
        ({"format": "avro"}, "NOT_SUPPORTED"),
        ({"format": "text"}, "TEXT_DATA_SOURCE_WITH_MULTI_COLUMNS"),
        ({"format": "csv", "dateFormat": "QQ"}, "NOT_SUPPORTED"),
        ({"keys": ["nope"]}, "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA"),
        ({"compression": "rar"}, "INVALID_OPTION_VALUE"),
        ({"path": "/Volumes/c"}, "INVALID_VOLUME_PATH"),
    ],
)
def test_a_failed_write_leaves_what_was_there(home, change, error):
    save(home, {"n": [1]})
    with pytest.raises(HeadraceError, match=error):
        save(home, TABLES["scalars"], **{"mode": "overwrite", **change})
    assert rows(home) == [[1]]


def test_neither_the_home_nor_a_delta_table_is_overwritten(home):
    (home.tables / "t/_delta_log").mkdir(parents=True)
    for place, error in ((home.root, "UNSUPPORTED_OVERWRITE"), (home.tables / "t", "DELTA_INVALID_FORMAT")):
        with pytest.raises(HeadraceError, match=error):
            save(home, {"n": [1]}, "overwrite", path=str(place))
    assert (home.tables / "t/_delta_log").is_dir()


def test_partitions_of_more_rows_than_are_sorted_at_a_time(home, monkeypatch):
    monkeypatch.setattr(shuffling, "RUN_BYTES", 1)
    save(home, {"n": list(range(9)), "p": [n % 4 for n in range(9)]}, format="json", keys=["p"], compression="bzip2")
    assert rows(home, "json") == [[n, n % 4] for n in range(9)]


@pytest.mark.parametrize("name", TABLES)
def test_parquet_reads_back(home, name):
    save(home, TABLES[name], compression="zstd")
    assert plain_rows(read(home, Reader.SPARK_READ, "parquet", [OUT], {})[1]) == plain_rows(TABLES[name])
