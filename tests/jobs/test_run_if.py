"""The whole `run_if` table: every mix of dependency classes, under every condition."""

from itertools import combinations, product

import pytest

from headrace.events.runs import Result
from headrace.jobs import machine
from headrace.jobs.run_if import Ending
from headrace.project.job import Dependency, RunIf, SkippedAction, Task

# S succeeded, F failed, E was excluded, D is disabled. The columns follow the order of `RunIf`.
TABLE = """
S     run run run run EX  EX
F     UF  UF  UF  run run run
E     EX  EX  EX  EX  EX  EX
D     DIS DIS DIS run DIS DIS
SF    UF  run UF  run run EX
SFE   UF  run UF  run run EX
SE    run run run run EX  EX
FE    UF  run UF  run run EX
SD    DIS run run run EX  DIS
SED   DIS run run run EX  DIS
FD    DIS UF  UF  run run DIS
ED    DIS run run run EX  DIS
SFD   DIS run UF  run run DIS
SFED  DIS run UF  run run DIS
FED   DIS run UF  run run DIS
"""
ROWS = {classes: cells for classes, *cells in map(str.split, TABLE.strip().splitlines())}
VERDICTS = {"run": None, "UF": Result.UPSTREAM_FAILED, "EX": Result.EXCLUDED, "DIS": Result.DISABLED}
MEMBERS = {
    "S": [Result.SUCCESS, Result.SKIPPED],
    "F": [Result.FAILED, Result.TIMEDOUT, Result.UPSTREAM_FAILED],
    "E": [Result.EXCLUDED],
    "D": [Result.DISABLED],
}


def decide(run_if, parents):
    """`parents` holds an ending and the outcome that the edge asks for, for each."""
    tasks = {str(index): Task(str(index), SkippedAction("")) for index in range(len(parents))}
    edges = tuple(Dependency(key, outcome) for key, (_, outcome) in zip(tasks, parents, strict=True))
    endings = {key: ending for key, (ending, _) in zip(tasks, parents, strict=True)}
    _, [decision] = machine.begin({**tasks, "x": Task("x", SkippedAction(""), None, edges, run_if)}, endings)
    return decision.result


def test_the_table_has_every_mix():
    assert set(ROWS) == {"".join(mix) for size in (1, 2, 3, 4) for mix in combinations("SFED", size)}


@pytest.mark.parametrize("classes", ROWS)
def test_row(classes):
    for results, copies in product(product(*map(MEMBERS.get, classes)), (1, 2)):
        parents = [(Ending(result), None) for result in results] * copies
        assert [decide(run_if, parents) for run_if in RunIf] == [VERDICTS[cell] for cell in ROWS[classes]]


@pytest.mark.parametrize(
    ("run_if", "verdict"),
    [(RunIf.ALL_SUCCESS, Result.EXCLUDED), (RunIf.NONE_FAILED, None), (RunIf.AT_LEAST_ONE_SUCCESS, None)],
)
def test_an_edge_with_the_other_outcome_beside_a_success(run_if, verdict):
    assert decide(run_if, [(Ending(Result.SUCCESS, "false"), "true"), (Ending(Result.SUCCESS), None)]) == verdict


@pytest.mark.parametrize("run_if", RunIf)
def test_an_edge_with_the_other_outcome_alone_excludes(run_if):
    assert decide(run_if, [(Ending(Result.SUCCESS, "false"), "true")]) == Result.EXCLUDED


def test_a_cancellation_counts_as_a_failure_by_its_own_name():
    cancelled, failed = (Ending(Result.CANCELED), None), (Ending(Result.FAILED), None)
    assert decide(RunIf.ALL_SUCCESS, [cancelled]) == Result.UPSTREAM_CANCELED
    assert decide(RunIf.ALL_SUCCESS, [cancelled, failed]) == Result.UPSTREAM_FAILED
    assert decide(RunIf.ALL_FAILED, [cancelled, failed]) is None
