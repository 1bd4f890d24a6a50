"""A session's `spark.conf`."""

from __future__ import annotations

from collections.abc import Mapping

from headrace.engine.connection import Engine

TIME_ZONE = "spark.sql.session.timeZone"

_NO_LIMIT = str(2**62)
#: Sent to every engine, so that its own defaults decide no result.
_RESULTS = {TIME_ZONE: "UTC", "spark.sql.ansi.enabled": "true"}
#: Our client's own: it must send every plan plainly and whole.
_FIXED = {
    "spark.connect.session.planCompression.threshold": "-1",
    "spark.connect.session.planCompression.defaultAlgorithm": "NONE",
    "spark.sql.session.localRelationCacheThreshold": _NO_LIMIT,
    "spark.sql.session.localRelationSizeLimit": _NO_LIMIT,
    "spark.sql.session.localRelationChunkSizeRows": _NO_LIMIT,
    "spark.sql.session.localRelationChunkSizeBytes": _NO_LIMIT,
    "spark.sql.session.localRelationBatchOfChunksSizeBytes": _NO_LIMIT,
    # How a table's files are written and read is not the user's to choose.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
}
_DEFAULTS = {
    **_RESULTS,
    "spark.sql.sources.default": "delta",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.repl.eagerEval.enabled": "false",
}


class Settings:
    """Any key can be set. The engine is told of those under `spark.sql.` and knows their defaults."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._values: dict[str, str] = {}
        self._engine_defaults: dict[str, str | None] = {}
        engine.configure({**_RESULTS, **{key: _FIXED[key] for key in _FIXED if key.startswith("spark.sql.parquet")}})
        # We fill in `${...}` ourselves, before values are bound into the text.
        engine.configure({"spark.sql.variable.substitute": "false"})

    def get(self, key: str) -> str | None:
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

    def all(self) -> dict[str, str]:
        return {**_DEFAULTS, **self._values}

    def update(self, values: Mapping[str, str]) -> None:
        if forwarded := {key: value for key, value in values.items() if _concerns_engine(key, value)}:
            self._engine.configure(forwarded)
        self._values.update(values)

    def unset(self, key: str) -> None:
        if (value := self._values.pop(key, None)) is not None and _concerns_engine(key, value):
            self._engine.reset(key)
            self._engine.configure({key: _RESULTS[key]} if key in _RESULTS else {})

    @property
    def time_zone(self) -> str:
        return self._values.get(TIME_ZONE, _RESULTS[TIME_ZONE])


def _concerns_engine(key: str, value: str) -> bool:
    # `auto` is a value that only Databricks takes, for numbers of partitions. The others are a cluster's set-up.
    is_set_up = key.startswith(("spark.sql.catalog", "spark.sql.extensions", "spark.sql.warehouse"))
    return key.startswith("spark.sql.") and key not in _FIXED and value != "auto" and not is_set_up
