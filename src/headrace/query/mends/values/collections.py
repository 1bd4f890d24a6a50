"""Arrays, maps and structs."""

from __future__ import annotations

RULES = []
