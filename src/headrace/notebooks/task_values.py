"""`dbutils.jobs.taskValues`."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Mapping
from typing import Any

from headrace.errors import did_you_mean
from headrace.events import Event
from headrace.events.tasks import TaskValueSet

MAX_VALUE_BYTES = 48 * 1024
MAX_VALUES_PER_RUN = 250


class TaskValues:
    def __init__(
        self, task_key: str | None, values: Mapping[str, Mapping[str, Any]], emit: Callable[[Event], None]
    ) -> None:
        """`task_key` is None outside a job. `values` has an entry for every task of the job."""
        self._task_key = task_key
        self._emit = emit
        self.by_task = dict(values)

    def set(self, key: str, value: Any) -> None:
        if not isinstance(key, str) or not key:
            raise TypeError(f"A task value's key is a non-empty string, not {key!r}.")
        try:
            text = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        except (TypeError, ValueError) as error:
            raise type(error)(f"Task value '{key}' must be JSON: {error}") from None
        if (size := len(text.encode())) > MAX_VALUE_BYTES:
            raise ValueError(
                f"Task value '{key}' is {size:,} bytes of JSON; the limit is {MAX_VALUE_BYTES:,} (48 KiB). "
                "Write it to a table or a volume, and pass its name."
            )
        if self._task_key is None:
            return
        own = self.by_task.get(self._task_key, {})
        if key not in own and sum(map(len, self.by_task.values())) >= MAX_VALUES_PER_RUN:
            raise ValueError(f"Cannot set task value '{key}': a run holds at most {MAX_VALUES_PER_RUN} task values.")
        self.by_task[self._task_key] = {**own, key: json.loads(text)}
        self._emit(TaskValueSet(key, json.loads(text)))

    def get(self, taskKey: str, key: str, default: Any = None, debugValue: Any = None) -> Any:
        if self._task_key is None:
            if debugValue is None:
                raise TypeError("Must pass debugValue when calling get outside of a job context.")
            return debugValue
        if taskKey not in self.by_task:
            raise ValueError(f"Task key does not exist in run: '{taskKey}'.{did_you_mean(str(taskKey), self.by_task)}")
        values = self.by_task[taskKey]
        if key in values:
            return copy.deepcopy(values[key])
        if default is None:
            raise ValueError(f"No task value with key '{key}' was set by '{taskKey}'.{did_you_mean(str(key), values)}")
        return default
