"""The notebook context, which Databricks hands out as a Scala object."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from headrace.errors import unsupported


@dataclass(frozen=True)
class Option:
    value: Any = None

    def get(self) -> Any:
        if self.value is None:
            raise LookupError("java.util.NoSuchElementException: None.get")
        return self.value

    def getOrElse(self, default: Any) -> Any:
        if self.value is None:
            return default() if callable(default) else default
        return self.value

    def isDefined(self) -> bool:
        return self.value is not None

    nonEmpty = isDefined

    def isEmpty(self) -> bool:
        return self.value is None

    def toString(self) -> str:
        return "None" if self.value is None else f"Some({self.value})"

    __str__ = toString


@dataclass(frozen=True)
class RunId:
    number: int

    def id(self) -> int:
        return self.number

    def toString(self) -> str:
        return f"RunId({self.number})"

    __str__ = toString


@dataclass(frozen=True)
class Tags:
    values: Mapping[str, str]

    def get(self, name: str) -> Option:
        return Option(self.values.get(name))

    def apply(self, name: str) -> str:
        if name not in self.values:
            raise LookupError(f"java.util.NoSuchElementException: key not found: {name}")
        return self.values[name]

    def contains(self, name: str) -> bool:
        return name in self.values

    def getOrElse(self, name: str, default: Any) -> Any:
        return self.get(name).getOrElse(default)


@dataclass(frozen=True)
class NotebookContext:
    notebook_path: str | None
    #: Under Databricks' names: `user`, and in a job `jobId`, `jobName`, `jobRunId`, `runId`, `taskKey` and so on.
    tag_values: Mapping[str, str]

    def notebookPath(self) -> Option:
        return Option(self.notebook_path)

    def tags(self) -> Tags:
        return Tags(self.tag_values)

    def userName(self) -> Option:
        return self.tags().get("user")

    def jobId(self) -> Option:
        return self.tags().get("jobId")

    def jobName(self) -> Option:
        return self.tags().get("jobName")

    def jobRunId(self) -> Option:
        return self.tags().get("jobRunId")

    multitaskParentRunId = parentRunId = jobRunId

    def taskKey(self) -> Option:
        return self.tags().get("taskKey")

    def runId(self) -> Option:
        return self.tags().get("runId")

    idInJob = runId

    def currentRunId(self) -> Option:
        return Option(RunId(int(self.tag_values["runId"])) if "runId" in self.tag_values else None)

    rootRunId = currentRunId

    def apiUrl(self) -> Option:
        """There is no workspace and no cluster."""
        return Option()

    apiToken = browserHostName = clusterId = notebookId = workspaceId = apiUrl

    def toJson(self) -> str:
        run = {"id": int(self.tag_values["runId"])} if "runId" in self.tag_values else None
        extra = {"notebook_path": self.notebook_path}
        return json.dumps({"rootRunId": run, "currentRunId": run, "tags": {**self.tag_values}, "extraContext": extra})

    def safeToJson(self) -> str:
        run = {"currentRunId": self.tag_values["runId"]} if "runId" in self.tag_values else {}
        return json.dumps({"attributes": {**self.tag_values, **run, "notebook_path": self.notebook_path}})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(str(unsupported(f"`{name}` of the notebook context")))
