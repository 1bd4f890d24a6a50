"""What every event has in common."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Event:
    """Subclasses hold JSON values only. Their names and fields are stored, so a new field needs a default."""

    _kinds: ClassVar[dict[str, type[Event]]] = {}

    def __init_subclass__(cls) -> None:
        Event._kinds[cls.__name__] = cls

    @property
    def kind(self) -> str:
        return type(self).__name__

    def payload(self) -> dict[str, Any]:
        return asdict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Crosses between processes as JSON: a pickled enum would make the orchestrator import its whole package."""
        return _from_json, (self.kind, json.dumps(vars(self)))

    @staticmethod
    def restore(kind: str, payload: dict[str, Any]) -> Event:
        return Event._kinds[kind](**payload)


def _from_json(kind: str, payload: str) -> Event:
    return Event.restore(kind, json.loads(payload))
