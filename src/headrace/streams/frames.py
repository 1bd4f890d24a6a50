"""A batch as the DataFrame that user code is given."""

from __future__ import annotations

from typing import Any

from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.proto import Relation
from pyspark.sql.connect.session import SparkSession

from headrace.plans import walk


class _Given(LogicalPlan):
    def __init__(self, rows: Relation) -> None:
        super().__init__(None)
        self._rows = rows

    def plan(self, session: Any) -> Relation:
        relation = self._create_proto_relation()
        walk.replace(relation, self._rows)
        return relation


def frame_of(spark: SparkSession, rows: Relation) -> DataFrame:
    return DataFrame(_Given(rows), spark)
