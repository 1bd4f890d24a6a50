"""Small files that a kill at any moment leaves whole."""

from __future__ import annotations

import json
import os
import uuid
from pathlib import Path
from typing import Any

from headrace.errors import HeadraceError


def write_json(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    with draft.open("w", encoding="utf-8") as output:
        output.write(json.dumps(value))
        output.flush()
        os.fsync(output.fileno())
    draft.replace(file)


def read_json(file: Path) -> Any:
    """None if there is no such file."""
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise damaged(file) from None


def damaged(file: Path) -> HeadraceError:
    message = f"{file} is damaged or missing. Restore it, or start over: a full refresh, or a new checkpointLocation."
    return HeadraceError("STREAMING_CHECKPOINT_DAMAGED", message)
