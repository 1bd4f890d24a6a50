"""Sending the project's own functions to an engine that cannot import them."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import Any

from pyspark import cloudpickle
from pyspark.serializers import CloudPickleSerializer

from headrace.notebooks.workspace import Workspace


def send_project_code(workspace: Workspace, packages: Collection[str]) -> None:
    """A UDF then carries the code that it uses from the project's modules, and from these installed packages."""
    dumps: Any = CloudPickleSerializer.dumps

    def dumps_with_code(self: CloudPickleSerializer, obj: object) -> Any:
        for name in (*workspace.imported_modules(), *packages):
            if name in sys.modules:
                cloudpickle.register_pickle_by_value(sys.modules[name])
        return dumps(self, obj)

    CloudPickleSerializer.dumps = dumps_with_code  # type: ignore[method-assign]
