"""What the fork server does once, so that no task has to."""

from __future__ import annotations

import importlib
import os

from headrace.lake.entries import Entry
from headrace.session import preload

_USED_BY_MOST_TASKS = ("encodings.utf_8_sig", "grpc._channel", "grpc._interceptor", "sqlite3")
_NO_PLUGINS = "PYDANTIC_DISABLE_PLUGINS"


def prepare_for_tasks() -> None:
    preload()
    for module in _USED_BY_MOST_TASKS:
        importlib.import_module(module)
    # Looking for plugins reads the metadata of every installed package. The user's own models still get theirs.
    was_set = _NO_PLUGINS in os.environ
    os.environ.setdefault(_NO_PLUGINS, "__all__")
    Entry.model_rebuild()
    if not was_set:
        del os.environ[_NO_PLUGINS]
