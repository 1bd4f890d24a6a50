"""The operations benchmark at a tiny size."""

import json

import pytest

from benchmarks.operations.__main__ import main

_SOME = ["--rows", "400", "--repeat", "0", "--only", "read_xml", "write_csv", "from_*", "merge"]


@pytest.mark.long
def test_an_answer_that_differs_from_sparks_fails(tmp_path, capsys):
    (tmp_path / "400").mkdir()
    (tmp_path / "400/spark.jsonl").write_text(
        json.dumps({"name": "merge", "seconds": 1, "cpu_seconds": 1, "answer": ""})
    )
    with pytest.raises(SystemExit, match=r"differ: merge\."):
        main([*_SOME, "--contenders", "headrace", "--keep", str(tmp_path)])
    assert "`from_csv`" in capsys.readouterr().out


@pytest.mark.spark
def test_spark_gives_the_same_answers(capsys):
    main(_SOME)
    assert "Geometric mean of 5" in capsys.readouterr().out
