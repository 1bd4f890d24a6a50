"""The `spark` that user code gets: the real PySpark client, answered by us."""

from __future__ import annotations

import importlib

from headrace.session.session import Session, open_session

__all__ = ["Session", "open_session", "preload"]

_USED_LATER = (
    "headrace.engine.sail_library",
    "pyspark.sql.connect.catalog",
    "pyspark.sql.connect.functions",
    "pyspark.sql.functions",
    "sqlalchemy.dialects.sqlite",
)


def preload() -> None:
    """Imports what a session would import on first use, and starts nothing, so that the process can still fork."""
    for module in _USED_LATER:
        importlib.import_module(module)
