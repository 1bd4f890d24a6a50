"""Parsing a call, and turning how its command ends into an exit status."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

import typer
from typer.core import TyperGroup

from headrace.cli.call import Call, name_values
from headrace.cli.completion import SUGGESTIONS
from headrace.cli.problems import report_problems
from headrace.cli.terminal import Terminal
from headrace.errors import HeadraceError, InvalidProject, Problem

if TYPE_CHECKING:
    from headrace.jobs.processes import Workers


class Output(StrEnum):
    text = "text"
    json = "json"


def _common_options(
    context: typer.Context,
    directory: Annotated[
        Path, typer.Option("-C", "--directory", exists=True, file_okay=False, help="Work as if started in this folder.")
    ] = Path(),
    target: Annotated[
        str | None, typer.Option("-t", "--target", envvar="DATABRICKS_BUNDLE_TARGET", help="The bundle's target.")
    ] = None,
    var: Annotated[list[str] | None, typer.Option(metavar="K=V,...", help="Set the bundle's variables.")] = None,
    engine: Annotated[
        str | None, typer.Option(envvar="HEADRACE_ENGINE", help="auto, embedded, spark, or an sc:// address.")
    ] = None,
    output: Annotated[
        Output, typer.Option("-o", "--output", help="json puts the result alone on stdout.")
    ] = Output.text,
) -> None:
    """Only its signature is used."""


def invoke(words: Sequence[str], commands: tuple[str, ...], resources: ExitStack, workers: Workers | None) -> int:
    try:
        _parser(commands)(words, prog_name="headrace", obj=(resources, workers))
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def prepare_parser(name: str) -> None:
    """Newer versions of Typer build the check of an option's value when they first parse that option."""
    for parameter in _parser((name,)).commands[name].params:
        if build_check := getattr(parameter, "get_runtime_param", None):
            build_check()


@cache
def _parser(commands: tuple[str, ...]) -> TyperGroup:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_headrace)
    for name in commands:
        app.command(name)(_adapt(importlib.import_module(f"headrace.cli.{name}").command))
    return cast(TyperGroup, typer.main.get_command(app))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"headrace {version('headrace')}")
        raise typer.Exit


def _headrace(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Run Databricks Lakeflow jobs and declarative pipelines, unchanged, on your own machine."""


def _adapt(command: Callable[..., int]) -> Callable[..., None]:
    """`command` takes a `Call`, then its own options, and gives the exit status."""

    def adapted(
        context: typer.Context,
        directory: Path,
        target: str | None,
        var: list[str] | None,
        engine: str | None,
        output: Output,
        **options: Any,
    ) -> None:
        terminal = Terminal(as_json=output == Output.json)
        try:
            call = Call(directory.resolve(), target, name_values("--var", var), engine, terminal, *context.obj)
            status = command(call, **options)
        except Exception as error:
            status = _report_failure(terminal, error)
        raise typer.Exit(status)

    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    context, *common = inspect.signature(_common_options, eval_str=True).parameters.values()
    parameters = [context, *own, *common]
    for parameter in parameters:
        if suggest := SUGGESTIONS.get(parameter.name):
            get_args(parameter.annotation)[1].autocompletion = suggest
    vars(adapted)["__signature__"] = inspect.Signature(parameters)
    adapted.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    adapted.__doc__ = command.__doc__
    return adapted


def _report_failure(terminal: Terminal, error: Exception) -> int:
    """Raises what is not the user's or the machine's fault."""
    from sqlalchemy.exc import DBAPIError

    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    match error:
        case InvalidProject():
            status, problems = 2, error.problems
        case HeadraceError():
            status, problems = 2, (error.as_problem(),)
        case DBAPIError():
            status, problems = 1, (Problem("STATE_DATABASE_ERROR", f"The state database failed: {error.orig}"),)
        case OSError():
            status, problems = 1, (Problem("SYSTEM_ERROR", str(error)),)
        case _:
            raise error
    report_problems(terminal, problems)
    return status
