"""The `expect` decorators. They may stand below a dataset's decorator or above it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from headrace.errors import HeadraceError
from headrace.pipelines.declarations import Action, Dataset, Expectation, Value
from headrace.pipelines.registry import function_of, invalid, value_of


@dataclass(frozen=True)
class Decorated:
    """A query function with what its decorators have said so far. The function may be shared, so it is not marked."""

    function: Callable[..., Any]
    expectations: tuple[Expectation, ...] = ()
    dataset: Dataset | None = None
    is_flow: bool = False

    @staticmethod
    def of(decorator: str, given: Any) -> Decorated:
        return given if isinstance(given, Decorated) else Decorated(function_of(decorator, given))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def __name__(self) -> str:
        return getattr(self.function, "__name__", "")


def expectations_of(rules: object, action: Action) -> list[Expectation]:
    if not isinstance(rules, Mapping | None):
        raise invalid("expectations", "a dictionary of names and conditions", rules)
    for name, condition in (rules or {}).items():
        if not isinstance(name, str) or value_of(name, condition) is None:
            raise invalid("expectations", "a name and a condition", (name, condition))
    return [Expectation(name, condition, action) for name, condition in (rules or {}).items()]


def on_a_flow() -> HeadraceError:
    message = "A flow has no expectations of its own. Give them to its target, in create_streaming_table."
    return HeadraceError("EXPECTATIONS_ON_FLOW", message)


def _expect_all(action: Action, expectations: Mapping[str, Value]) -> Callable[[Any], Decorated]:
    rules = expectations_of(expectations, action)

    def decorate(function: Any) -> Decorated:
        decorated = Decorated.of("expect", function)
        if decorated.is_flow:
            raise on_a_flow()
        if decorated.dataset:
            decorated.dataset.expectations[:0] = rules
        return replace(decorated, expectations=(*rules, *decorated.expectations))

    return decorate


def _expect(
    action: Action, description: str = "", constraint: Value = None, **older: Value
) -> Callable[[Any], Decorated]:
    name, condition = older.pop("name", description), older.pop("inv", constraint)
    if older:
        raise TypeError(f"expect() got an unexpected keyword argument '{next(iter(older))}'")
    return _expect_all(action, {name: condition})


expect = partial(_expect, "warn")
expect_or_drop = partial(_expect, "drop")
expect_or_fail = partial(_expect, "fail")
expect_all = partial(_expect_all, "warn")
expect_all_or_drop = partial(_expect_all, "drop")
expect_all_or_fail = partial(_expect_all, "fail")
