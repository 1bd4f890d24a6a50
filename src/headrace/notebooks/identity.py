"""Objects that stay themselves when a function that uses them is pickled."""

from __future__ import annotations

from typing import Any

_pickled: dict[int, object] = {}


class PickledByIdentity:
    """PySpark pickles a `foreachBatch` function with its globals, even to run it in this same process."""

    def __reduce__(self) -> tuple[Any, ...]:
        _pickled[id(self)] = self
        return _find, (id(self),)


def _find(identity: int) -> object:
    if identity not in _pickled:
        raise RuntimeError("dbutils and display work only in the task's own process. Pass the values that you need.")
    return _pickled[identity]
