"""A landing folder, and streams from it into tables."""

import json
import os
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count

from pyspark.sql import DataFrame

from headrace.plans import relations
from headrace.streams import Stream, TableSink, run_available

LANDING = "/Volumes/main/raw/in"


class Bench:
    def __init__(self, session):
        self.session, self.spark, self.context = session, session.spark, session.context
        self.landing = self.context.home.volumes / "main/raw/in"
        self.landing.mkdir(parents=True, exist_ok=True)
        self._clock = count(1_700_000_000)

    def land(self, name, contents):
        """Text, or records as JSON lines. Each file is a second newer than the last."""
        file = self.landing / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(contents if isinstance(contents, str) else "\n".join(map(json.dumps, contents)))
        os.utime(file, (moment := next(self._clock), moment))

    def loader(self, schema=None, **options):
        reader = self.spark.readStream.format("cloudFiles").option("cloudFiles.format", "json")
        reader = reader.options(**{f"cloudFiles.{key}": value for key, value in options.items()})
        return (reader.schema(schema) if schema else reader).load(LANDING)

    def stream(self, query, name="out", mode="auto", **more):
        plan = query._plan.to_proto(self.spark.client).root if isinstance(query, DataFrame) else relations.sql(query)
        return Stream(plan, self.context.home.checkpoints / name, mode, **more)

    def run(self, query, name="out", mode="auto", **sink):
        return list(run_available(self.context, self.stream(query, name, mode), TableSink((name,), **sink)))

    def rows(self, query="SELECT * FROM out"):
        return in_order(plain(self.spark.sql(query).collect()))


def in_order(rows):
    return sorted(rows, key=repr)


def plain(value):
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%H:%M:%S")
    return str(value) if isinstance(value, date | Decimal) else value
