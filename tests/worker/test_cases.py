"""Tasks as data, in cases/.

A case runs `cells` as nb.py, or the file that `notebook`, `script` or `sql` names. In `files`, a list is a notebook's
cells. `error` is a part of the error; every other expectation is exact. Without `error`, the task must succeed.
"""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from headrace.jobs.assignment import NotebookWork, ScriptWork, SqlFileWork
from tests.worker.running import notebook

CASES = {
    f"{path.stem}: {name}": case
    for path in sorted(Path(__file__).with_name("cases").glob("*.yml"))
    for name, case in YAML(typ="safe").load(path).items()
}
GIVEN = {"cells", "files", "notebook", "script", "sql", "parameters", "arguments", "assignment"}


def work_of(case, bench):
    for name, content in case.get("files", {}).items():
        bench.write(name, notebook(*content) if isinstance(content, list) else content)
    if "script" in case:
        return ScriptWork(bench.root / case["script"], tuple(case.get("arguments", ())))
    if "sql" in case:
        return SqlFileWork(bench.root / case["sql"], case.get("parameters", {}))
    path = bench.write("nb.py", notebook(*case["cells"])) if "cells" in case else bench.root / case["notebook"]
    return NotebookWork(path, case.get("parameters", {}))


@pytest.mark.parametrize("name", CASES)
def test_task(name, bench):
    case = CASES[name]
    run = bench.run(work_of(case, bench), **case.get("assignment", {}))

    if "error" in case:
        assert case["error"] in (run.outcome.error or "")
    else:
        assert run.outcome.error is None, run.outcome.traceback
    assert run.warnings == case.get("warnings", [])
    for key in case.keys() - GIVEN - {"error", "warnings"}:
        if key == "leaves":
            assert {file: (bench.root / file).read_text() for file in case[key]} == case[key]
        else:
            assert getattr(run.outcome if hasattr(run.outcome, key) else run, key) == case[key]
