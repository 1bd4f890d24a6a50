"""Binding: a plan comes to mean the same wherever and whenever it is run.

In a bound plan every table has its whole name and stands as a read of its own, also where SQL text named it.
Temporary views, markers and the session's values are filled in. No table is looked up and no version is chosen.
"""

from headrace.query.binding.markers import Markers
from headrace.query.binding.plan import bind

__all__ = ["Markers", "bind"]
