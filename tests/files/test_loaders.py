"""The cases of loader_cases.yml."""

import json

import pytest

from headrace.errors import HeadraceError
from headrace.files import Reader
from headrace.home import Home
from headrace.plans.types import parse_schema
from tests.files.scenarios import load_cases, options_of, plain_rows, read, save_files

CASES = load_cases("loader_cases.yml")
VOLUME = "/Volumes/c/s/v"


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_case(case, tmp_path):
    home = Home(tmp_path)
    save_files(home.volumes / "c/s/v", case["files"], case.get("format", "").lower())
    reader, paths = Reader[case.get("reader", "AUTO_LOADER")], [f"{VOLUME}/{case.get('load', '')}"]
    arguments = (home, reader, case.get("format"), paths, options_of(case, tmp_path), case.get("schema"))
    if "error" in case:
        with pytest.raises(HeadraceError) as raised:
            read(*arguments)
        assert raised.value.name.partition(".")[0] == case["error"]
        assert [words for words in case.get("says", []) if words not in raised.value.message] == []
        assert not list(home.scratch.glob("*"))
        return
    schema, table, staged = read(*arguments)
    assert (staged.dropped, staged.malformed) == (case.get("dropped", 0), case.get("malformed", 0))
    if "columns" in case:
        assert schema == parse_schema(case["columns"])
    if "rows" in case:
        rescues = schema.names[-1] in ("_rescued_data", "rest")
        assert [[*row[:-1], _rescued(row[-1])] if rescues else row for row in plain_rows(table)] == case["rows"]


def _rescued(text):
    if text is None:
        return None
    *values, (key, path) = json.loads(text).items()
    assert key == "_file_path" and path.startswith(VOLUME)
    return dict(values)
