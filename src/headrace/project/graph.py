"""Walking a graph that is given as each key's neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A pipeline's process needs nothing else of jobs.
    from headrace.project.job import Task

Graph = Mapping[str, Iterable[str]]


def parents_of(tasks: Mapping[str, Task]) -> dict[str, list[str]]:
    return {key: [edge.task for edge in task.depends_on] for key, task in tasks.items()}


def children_of(tasks: Mapping[str, Task]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {key: [] for key in tasks}
    for key, task in tasks.items():
        for edge in task.depends_on:
            children[edge.task].append(key)
    return children


def reachable(graph: Graph, starts: Iterable[str]) -> set[str]:
    """The keys one or more steps away from `starts`."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        fresh = set(graph.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


def cycles_in(graph: Graph) -> list[list[str]]:
    """Cycles that share no key, each with its first key repeated at its end."""
    remaining, cycles = dict(graph), []
    while True:
        try:
            TopologicalSorter(remaining).prepare()
        except CycleError as error:
            cycles.append(cycle := error.args[1][::-1])
            remaining = {key: neighbours for key, neighbours in remaining.items() if key not in cycle}
        else:
            return cycles
