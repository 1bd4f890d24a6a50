import json

import pytest

from headrace.errors import HeadraceError
from headrace.notebooks.formats import is_notebook, read_notebook

PYTHON = """\
# Databricks notebook source
# MAGIC %md
# MAGIC # Rooms

# COMMAND ----------

# DBTITLE 1,Count
x = "é"

# COMMAND ----------

# COMMAND ----------

# MAGIC %sql
# MAGIC SELECT 1
# MAGIC
# MAGIC   FROM t

# COMMAND ----------

# MAGIC %pip install tool
"""
PYTHON_CELLS = [
    ("markdown", "# Rooms", 1, 3, None),
    ("python", 'x = "é"', 2, 8, "Count"),
    ("sql", "SELECT 1\n\n  FROM t", 4, 15, None),
    ("python", "%pip install tool", 5, 21, None),
]


def read(tmp_path, name, data):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_notebook(tmp_path / name)


def cells(notebook):
    return [(cell.language, cell.text, cell.number, cell.first_line, cell.title) for cell in notebook.cells]


@pytest.mark.parametrize(
    "saved",
    [PYTHON, "\ufeff" + PYTHON, PYTHON.replace("\n", "\r\n"), PYTHON.replace("\n", "\r"), PYTHON.rstrip()],
    ids=["clean", "BOM", "CRLF", "CR", "no last newline"],
)
def test_source_format(tmp_path, saved):
    assert cells(read(tmp_path, "nb.py", saved)) == PYTHON_CELLS
    assert is_notebook(tmp_path / "nb.py")


def test_markers_pasted_with_no_break_spaces_still_count(tmp_path):
    pasted = "\n".join(line.replace(" ", "\xa0", 2) if line.startswith("#") else line for line in PYTHON.split("\n"))

    assert cells(read(tmp_path, "nb.py", pasted)) == PYTHON_CELLS


def test_a_sql_notebook_may_hold_python(tmp_path):
    text = "-- Databricks notebook source\nSELECT 1\n\n-- COMMAND ----------\n\n"
    text += "-- MAGIC %python\n-- MAGIC if x:\n-- MAGIC   y\n"

    assert cells(read(tmp_path, "nb.sql", text)) == [
        ("sql", "SELECT 1", 1, 2, None),
        ("python", "if x:\n  y", 2, 7, None),
    ]


def test_code_below_magic_lines_is_not_lost(tmp_path):
    notebook = read(tmp_path, "nb.py", "# Databricks notebook source\n# MAGIC %md prose\nx = 1\n")

    assert [(cell.language, cell.text) for cell in notebook.cells] == [("markdown", "prose"), ("python", "x = 1")]


def test_ipynb_with_databricks_metadata(tmp_path):
    stored = {
        "language": "sql",
        "environmentMetadata": {"dependencies": ["tool"]},
        "widgets": {"day": {"currentValue": "tue", "widgetInfo": {"defaultValue": "mon"}}},
    }
    document = {
        "nbformat": 4,
        "metadata": {"application/vnd.databricks.v1+notebook": stored},
        "cells": [
            {"cell_type": "markdown", "source": "%sql is prose here"},
            {"cell_type": "code", "source": ["SELECT 1\r\n", "FROM t"]},
            {"cell_type": "code", "source": ["%python\n", "x = 1"]},
        ],
    }

    notebook = read(tmp_path, "nb.ipynb", json.dumps(document))

    assert cells(notebook)[1:] == [("sql", "SELECT 1\nFROM t", 2, 1, None), ("python", "x = 1", 3, 2, None)]
    assert (notebook.cells[0].language, notebook.dependencies, notebook.widgets) == (
        "markdown",
        ("tool",),
        {"day": "mon"},
    )


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("nb.py", PYTHON.encode("latin-1"), "Line 8 of nb.py is not UTF-8"),
        ("nb.py", PYTHON.encode("utf-16"), "Line 1 of nb.py is not UTF-8"),
        ("nb.ipynb", '{"cells": [', "nb.ipynb is not a Jupyter notebook"),
        ("nb.ipynb", "{}", "it has no 'cells'"),
        ("nb.txt", "", "is not a notebook"),
    ],
)
def test_an_unreadable_notebook_names_the_cause(tmp_path, name, data, message):
    with pytest.raises(HeadraceError, match=message):
        read(tmp_path, name, data)
