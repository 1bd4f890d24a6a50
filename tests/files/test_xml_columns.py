"""Seeded properties: XML read a column at a time is XML read from trees, wherever batches end."""

import random

import numpy as np
import pytest

from headrace.files import Reader
from headrace.files.formats import xml_columns, xml_files
from headrace.home import Home
from tests.files.scenarios import plain_rows, read, save_files

_TEXTS = [*["1", " 2 ", ""] * 4, "NA", "2.5", "é>", "\n", "&amp;lt;&#38;&#x3c;", "&#32;", "a<!-- <r> -->b", "<?x <r>?>"]
_TEXTS += ["<![CDATA[3]]>", "<![CDATA[</r>&]]>", 'it\'s "so"']
_ATTRIBUTES = [*[""] * 12, ' k="1"', " k = '>\"'", ' n:k="a\n&amp;/"\nj="NA" ', ' K=""']
_READS = [
    (Reader.SPARK_READ, {}, None),
    (Reader.SPARK_READ, {"nullValue": "NA", "ignoreNamespace": "true", "attributePrefix": ""}, None),
    (Reader.SPARK_READ, {"excludeAttribute": "true", "ignoreSurroundingSpaces": "false"}, None),
    (Reader.READ_FILES, {}, None),
    (Reader.AUTO_LOADER, {}, None),
    (Reader.SPARK_READ, {"nullValue": ""}, "a int, B array<struct<_VALUE: double, a: string>>, _corrupt_record string"),
    (Reader.READ_FILES, {}, "a array<array<int>>, b struct<a: int, _k: string>, r map<string, string>, _k int"),
]


def _element(chance, name, depth):
    opening = name + chance.choice(_ATTRIBUTES)
    if chance.random() < 0.1:
        return f"<{opening}/>"
    names = chance.choices(["a", "b", "A", "n:b", "r", "rr"], [9, 9, 1, 1, 1, 1], k=chance.randint(0, 3 * (depth > 0)))
    children = (
        chance.choice(["", "", "\n "] * 4 + ["x"]) + _element(chance, each, chance.randrange(depth)) for each in names
    )
    return f"<{opening}>{''.join(children) or chance.choice(_TEXTS)}</{name}>"


@pytest.mark.parametrize("seed", range(2 * len(_READS)))
def test_columns_are_those_of_the_trees(seed, tmp_path, monkeypatch):
    chance, (reader, options, schema) = random.Random(seed), _READS[seed % len(_READS)]
    rows = [
        _element(chance, "r", 1 + seed // len(_READS)) + chance.choice(["", "\n", "<!-- <r/> -->"]) for _ in range(90)
    ]
    files = {"1.xml": f"<t>{''.join(rows[:80])}</t>", "2.xml": "".join(rows[80:]), "3.xml": "<t/>"}
    save_files(tmp_path / "in", files, "xml")
    arguments = (Home(tmp_path), reader, "xml", [tmp_path / "in"], {"rowTag": "r", **options})

    def outcome(schema):
        found, table, staged = read(*arguments, schema)
        return found, plain_rows(table), staged.malformed

    quick, columns, fitting = outcome(schema), xml_columns.XmlColumns.columns, []
    assert len(quick[1]) == len(rows)

    def all_misfit(table, *given, **named):
        found, misfits = columns(table, *given, **named)
        fitting.append(len(found[0]) - len(misfits))
        return found, np.arange(len(found[0]))

    monkeypatch.setattr(xml_columns.XmlColumns, "columns", all_misfit)
    assert outcome(schema) == quick and sum(fitting)
    monkeypatch.undo()
    monkeypatch.setattr(xml_files, "BATCH_CHARACTERS", chance.choice([7, 150]))
    assert outcome(schema) == quick
