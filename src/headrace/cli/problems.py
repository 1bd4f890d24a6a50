"""Showing a project's problems."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from headrace.cli.terminal import Line, Styled, Terminal
from headrace.errors import Place, Problem


def report_problems(terminal: Terminal, problems: Sequence[Problem]) -> None:
    """As the whole result of a command."""
    terminal.notes.lines(problem_lines(problems))
    terminal.json({"problems": [asdict(problem) for problem in problems]})


def problem_lines(problems: Iterable[Problem]) -> list[Line]:
    return [
        (
            Styled(f"{problem.place}  " if problem.place else "", "bold"),
            Styled(problem.name, "red") if problem.severity == "error" else Styled(f"warning {problem.name}", "yellow"),
            f"  {problem.message}",
        )
        for problem in problems
    ]


def restore_problem(stored: Mapping[str, Any]) -> Problem:
    return Problem(stored["name"], stored["message"], stored["place"] and Place(**stored["place"]), stored["severity"])
