"""A session's `spark.conf`."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from headrace.engine.connection import Engine

if TYPE_CHECKING:
    from headrace.conf.settings import Refused

TIME_ZONE = "spark.sql.session.timeZone"
ANSI = "spark.sql.ansi.enabled"
_LAST_COMMIT = "spark.databricks.delta.lastCommitVersionInSession"

_NO_LIMIT = str(2**62)
#: Sent to every engine, so that its own defaults decide no result.
_RESULTS = {TIME_ZONE: "UTC", ANSI: "true", "spark.sql.execution.pandas.convertToArrowArraySafely": "true"}
#: Our client's own: it must send every plan plainly and whole.
_FIXED = {
    "spark.connect.session.planCompression.threshold": "-1",
    "spark.connect.session.planCompression.defaultAlgorithm": "NONE",
    "spark.sql.session.localRelationCacheThreshold": _NO_LIMIT,
    "spark.sql.session.localRelationSizeLimit": _NO_LIMIT,
    "spark.sql.session.localRelationChunkSizeRows": _NO_LIMIT,
    "spark.sql.session.localRelationChunkSizeBytes": _NO_LIMIT,
    "spark.sql.session.localRelationBatchOfChunksSizeBytes": _NO_LIMIT,
}
#: We fill in `${...}` ourselves, before values are bound into the text.
_OF_ENGINE = {"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS", "spark.sql.variable.substitute": "false"}
_DEFAULTS = {
    **_RESULTS,
    "spark.sql.sources.default": "delta",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.repl.eagerEval.enabled": "false",
}


class Settings:
    """Any key can be set. One whose value Headrace does not follow fails what it bears on: see `require`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._values: dict[str, str] = {}
        self._engine_defaults: dict[str, str | None] = {"spark.sql.variable.substitute": "true"}
        #: Replaced whole, since the threads of streams read it.
        self.refused: tuple[Refused, ...] = ()
        self.last_commit_version: int | None = None
        engine.configure({**_RESULTS, **_OF_ENGINE})

    def get(self, key: str) -> str | None:
        if key == _LAST_COMMIT and self.last_commit_version is not None:
            return str(self.last_commit_version)
        for known in (_FIXED, self._values, _DEFAULTS):
            if key in known:
                return known[key]
        if key.startswith("spark.sql.") and key not in self._engine_defaults:
            self._engine_defaults[key] = self._engine.setting(key)
        return self._engine_defaults.get(key)

    def own(self, key: str) -> str | None:
        """The value, without asking the engine for a default."""
        return self._values.get(key, _DEFAULTS.get(key))

    def is_on(self, key: str) -> bool:
        return (self.own(key) or "").lower() == "true"

    def is_off(self, key: str) -> bool:
        return (self.own(key) or "").lower() == "false"

    def chosen(self) -> dict[str, str]:
        """Those that were set."""
        return dict(self._values)

    def all(self) -> dict[str, str]:
        return {**_DEFAULTS, **self._values}

    def update(self, values: Mapping[str, str]) -> None:
        if not values:
            return
        from headrace.conf import settings as listed

        values = {key: listed.checked_value(key, value) for key, value in values.items()}
        values |= {listed.current_name(key): value for key, value in values.items()}
        for key in values:
            if listed.verdict_of(key) == "unlisted":
                _warn_unlisted(key)
        if forwarded := {key: value for key, value in values.items() if _concerns_engine(key, value)}:
            self._engine.configure(forwarded | ({TIME_ZONE: _plain(values[TIME_ZONE])} if TIME_ZONE in values else {}))
        self._values.update(values)
        self.refused = tuple(listed.refused_among(self.chosen()))

    def unset(self, key: str) -> None:
        from headrace.conf import settings as listed

        key = listed.current_name(key)
        for name in [name for name in self.chosen() if listed.current_name(name) == key]:
            if _concerns_engine(name, self._values.pop(name)):
                self._engine.reset(name)
                self._engine.configure({name: _RESULTS[name]} if name in _RESULTS else {})
        self.refused = tuple(listed.refused_among(self.chosen()))

    def in_force(self) -> list[Refused]:
        """The refused settings that have an effect which this session's engine does not give."""
        return [
            found
            for found in self.refused
            if not (found.refusal.only_outside_ansi and self.is_on(ANSI))
            and (not found.spark_follows or self._engine.is_embedded)
        ]

    def require(self, *operations: str) -> None:
        """Raises if a setting that Headrace does not follow bears on one of these operations.

        They are named in query/binding/settings.py, by the readers and writers of files, and as in a table's history.
        """
        for found in self.in_force():
            for operation in filter(found.refusal.covers, operations):
                raise found.error(operation)

    @property
    def time_zone(self) -> str:
        return _plain(self._values[TIME_ZONE]) if TIME_ZONE in self._values else _RESULTS[TIME_ZONE]


def _plain(zone: str) -> str:
    """Sail and Arrow do not know such names as PST and UTC+8."""
    from headrace.conf.zones import plain_name

    return plain_name(zone.strip())


def _concerns_engine(key: str, value: str) -> bool:
    from headrace.conf.settings import is_for_engine

    # `auto` is a value that only Databricks takes, for numbers of partitions.
    return value != "auto" and is_for_engine(key)


@lru_cache(maxsize=1_000)
def _warn_unlisted(key: str) -> None:
    from headrace.conf.settings import unlisted_warning

    logging.getLogger(__name__).warning(unlisted_warning(key))
