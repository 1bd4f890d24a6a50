"""`dbutils.widgets`: a task's parameters, and the defaults that its notebooks declare."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from headrace.errors import HeadraceError, did_you_mean

_MAX_CHOICES = 1024


class Widgets:
    def __init__(self, passed: Mapping[str, str], stored: Mapping[str, str] | None = None) -> None:
        self._passed = dict(passed)
        self._declared: dict[str, str] = {}
        #: Those stored in an `.ipynb` or kept over a restart, which a declaration overrides.
        self._stored = dict(stored or {})
        self._declared_by_callers: dict[str, str] = {}

    def text(self, name: str, defaultValue: str, label: str | None = None) -> None:
        """Declaring a widget again does not change its value."""
        if not isinstance(name, str) or not isinstance(defaultValue, str):
            raise TypeError(f"A widget's name and default are strings, not {name!r} and {defaultValue!r}.")
        self._declared.setdefault(name, defaultValue)

    def combobox(self, name: str, defaultValue: str, choices: Sequence[str] = (), label: str | None = None) -> None:
        _check_choices(name, choices, [])
        self.text(name, defaultValue)

    def dropdown(self, name: str, defaultValue: str, choices: Sequence[str], label: str | None = None) -> None:
        _check_choices(name, choices, [defaultValue])
        self.text(name, defaultValue)

    def multiselect(self, name: str, defaultValue: str, choices: Sequence[str], label: str | None = None) -> None:
        """Its value is the selected choices, joined by commas."""
        _check_choices(name, choices, [defaultValue] if defaultValue in choices else str(defaultValue).split(","))
        self.text(name, defaultValue)

    def get(self, name: str) -> str:
        values = self.getAll()
        if name not in values:
            hint = did_you_mean(str(name), values) or " Declare it, or pass it as a parameter."
            raise HeadraceError("InputWidgetNotDefined", f"No input widget named {name} is defined.{hint}")
        return values[name]

    def getArgument(self, name: str, defaultValue: str | None = None) -> str:
        return self.get(name) if defaultValue is None else self.getAll().get(name, defaultValue)

    def find(self, name: str) -> str | None:
        return self.getAll().get(name)

    def getAll(self) -> dict[str, str]:
        return {**self._stored, **self._declared_by_callers, **self._declared, **self._passed}

    def remove(self, name: str) -> None:
        """A value that was passed to the task stays readable."""
        self.get(name)
        for values in self._defaults():
            values.pop(name, None)

    def removeAll(self) -> None:
        for values in self._defaults():
            values.clear()

    @contextmanager
    def inside_notebook(self, stored: Mapping[str, str], passed: Mapping[str, str]) -> Iterator[None]:
        """A notebook under `%run` has its own defaults and values. Widgets that it adds stay for its caller."""
        outer_passed, outer_declared, outer_callers = self._passed, self._declared, self._declared_by_callers
        self._stored = {**stored, **self._stored}
        self._passed = {**outer_passed, **passed}
        self._declared, self._declared_by_callers = {}, {**outer_callers, **outer_declared}
        try:
            yield
        finally:
            self._declared = {**self._declared, **passed, **outer_declared}
            self._passed, self._declared_by_callers = outer_passed, outer_callers

    def _defaults(self) -> tuple[dict[str, str], ...]:
        return self._stored, self._declared_by_callers, self._declared


def _check_choices(name: str, choices: Sequence[str], selected: Sequence[str]) -> None:
    if len(choices) > _MAX_CHOICES:
        message = f"Widget {name} has {len(choices):,} choices; {_MAX_CHOICES:,} are allowed."
        raise HeadraceError("TooManyDefaultChoices", message)
    for value in selected:
        if value not in choices:
            message = f"Selection sequence must include {value}: the default of widget {name} is not among its choices."
            raise HeadraceError("DefaultValueNotInChoicesList", message)
