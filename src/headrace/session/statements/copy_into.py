"""COPY INTO."""

from __future__ import annotations

from headrace.plans.statements.copy_into import CopyInto
from headrace.session.statements.dispatch import run
from headrace.streams.copy_into import copy_into

run.register(CopyInto, copy_into)
