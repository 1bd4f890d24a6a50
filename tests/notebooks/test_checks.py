import pytest

from headrace.notebooks.checks import check_notebook, check_script, check_sql_file
from tests.worker.running import notebook

EXIT = "dbutils.notebook.exit('x')"


def found(problems):
    return [f"{problem.place} {problem.name} {problem.severity}" for problem in problems]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["x = '''\n%sql\n''' % (\n1\n% 2)", "%pip install 'a>1'", "!ls (", "await x", "%md\nx = ="], []),
        (["%sql\nCREATE WIDGET TEXT x DEFAULT 'v'; SELECT * FROM ${x}.t WHERE a = :x"], []),
        (["x = 1", "if x\n  y"], ["nb.py:6 (cell 2) PYTHON_SYNTAX_ERROR error"]),
        (["%sql\nSELECT 1;\nSELEC 2"], ["nb.py:4 (cell 1) PARSE_SYNTAX_ERROR error"]),
        (["%sql\nCREATE WIDGET TEXT x\nDEFALT 'v'"], ["nb.py:4 (cell 1) PARSE_SYNTAX_ERROR error"]),
        (
            ["%scala\nval x = 1", "%tensorboard"],
            ["nb.py:3 (cell 1) NOT_SUPPORTED error", "nb.py:7 (cell 2) NOT_SUPPORTED error"],
        ),
        (["%run ./gone"], ["nb.py:2 (cell 1) NOTEBOOK_NOT_FOUND error"]),
        (["%run ./plain"], ["nb.py:2 (cell 1) NOT_A_NOTEBOOK error"]),
        (["%run ./broken"], ["broken.py:2 (cell 1) PYTHON_SYNTAX_ERROR error"]),
        (["%run ./nb"], ["nb.py:2 (cell 1) CIRCULAR_RUN error"]),
        ([f"try:\n  {EXIT}\nexcept Exception:\n  pass"], ["nb.py:3 (cell 1) EXIT_INSIDE_TRY warning"]),
        ([EXIT, "scratch notes"], ["nb.py:6 (cell 2) PYTHON_SYNTAX_ERROR warning"]),
        (["x = 1\n# MAGIC %sql SELECT 1"], ["nb.py:3 (cell 1) MAGIC_IS_A_COMMENT warning"]),
    ],
)
def test_notebook(tmp_path, cells, expected):
    (tmp_path / "plain.py").write_text("x = 1\n")
    (tmp_path / "broken.py").write_text(notebook("def"))
    (tmp_path / "nb.py").write_text(notebook(*cells))

    assert found(check_notebook(tmp_path / "nb.py", tmp_path)) == expected


def test_script_and_sql_file(tmp_path):
    (tmp_path / "a.py").write_text("x = 1\nx = = 2\n")
    (tmp_path / "a.sql").write_text("USE CATALOG {{catalog}};\nSELECT :x;\nSELECT (1")

    assert found(check_script(tmp_path / "a.py", tmp_path)) == ["a.py:2 PYTHON_SYNTAX_ERROR error"]
    assert found(check_sql_file(tmp_path / "a.sql", tmp_path)) == ["a.sql:3 PARSE_SYNTAX_ERROR error"]
