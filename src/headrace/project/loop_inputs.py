"""The items that a for-each task runs over."""

from __future__ import annotations

import json
from typing import Any

from headrace.errors import HeadraceError


def parse_inputs(text: str) -> list[Any]:
    try:
        items = json.loads(text)
    except ValueError:
        items = None
    if not isinstance(items, list):
        message = f'`inputs` must be a JSON array, such as ["a", "b"], but is: {text[:200]}'
        raise HeadraceError("INVALID_LOOP_INPUTS", message)
    if any(item is None or isinstance(item, list) for item in items):
        raise HeadraceError("INVALID_LOOP_INPUTS", "An item of `inputs` cannot be null or an array. Use an object.")
    return items
