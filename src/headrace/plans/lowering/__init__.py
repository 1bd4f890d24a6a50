"""Lowers bound SQL's relational skeleton to the tree that DataFrames make, so that one analysis serves both.

Expressions stay text. A query that has no exact counterpart stays SQL, as an opaque leaf.
"""

from headrace.plans.lowering.queries import lower, lower_query
from headrace.plans.lowering.scope import ColumnsOf, Scope

__all__ = ["ColumnsOf", "Scope", "lower", "lower_query"]
