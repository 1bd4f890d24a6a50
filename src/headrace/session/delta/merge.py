"""`DeltaTable.merge(...)`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql.connect.dataframe import DataFrame

from headrace.plans.statements.writes import Match
from headrace.query.writing.clauses import Assignments, Clause
from headrace.session.dataframe_merge import merge_frame
from headrace.session.delta.target import Target

Values = Mapping[str, Any] | None


@dataclass(frozen=True)
class DeltaMergeBuilder:
    _target: Target
    _source: DataFrame
    _condition: Any
    _clauses: tuple[Clause, ...] = ()
    _evolves: bool = False

    def whenMatchedUpdate(self, condition: Any = None, set: Values = None) -> DeltaMergeBuilder:
        return self._when("MATCHED", "UPDATE", condition, self._target.assignments(set))

    def whenMatchedUpdateAll(self, condition: Any = None) -> DeltaMergeBuilder:
        return self._when("MATCHED", "UPDATE", condition, None)

    def whenMatchedDelete(self, condition: Any = None) -> DeltaMergeBuilder:
        return self._when("MATCHED", "DELETE", condition, ())

    def whenNotMatchedInsert(self, condition: Any = None, values: Values = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED", "INSERT", condition, self._target.assignments(values))

    def whenNotMatchedInsertAll(self, condition: Any = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED", "INSERT", condition, None)

    def whenNotMatchedBySourceUpdate(self, condition: Any = None, set: Values = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED BY SOURCE", "UPDATE", condition, self._target.assignments(set))

    def whenNotMatchedBySourceDelete(self, condition: Any = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED BY SOURCE", "DELETE", condition, ())

    def withSchemaEvolution(self) -> DeltaMergeBuilder:
        return replace(self, _evolves=True)

    def execute(self) -> DataFrame:
        target = self._target
        source, condition = self._source._plan.to_proto(target.spark.client).root, target.expression(self._condition)
        return target.result(
            lambda: merge_frame(
                target.context, target.name, target.alias, source, condition, self._clauses, evolves=self._evolves
            )
        )

    def _when(self, match: Match, action: str, condition: Any, assignments: Assignments | None) -> DeltaMergeBuilder:
        clause = Clause(match, action, self._target.condition(condition), assignments)
        return replace(self, _clauses=(*self._clauses, clause))
