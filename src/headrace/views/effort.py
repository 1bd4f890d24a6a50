"""How many of the sources' rows a refresh goes through, which is what its time follows once they are large."""

from __future__ import annotations

from collections.abc import Mapping

from headrace.views.algebra import InnerJoin, Join, Keyed, Node, Scan, Stored, can_merge
from headrace.views.circuit import effect_on
from headrace.views.source_changes import SourceChange

#: Tables that change together, such as orders and their items, mostly meet in their newest rows. Repeated passes over
#: one that has not changed skip less.
_UNCHANGED_WEIGHT = 1.5


class Effort:
    """It mirrors the plans of `deltas`, and leaves out the changes themselves and what is stored."""

    def __init__(self, changes: Mapping[str, SourceChange], *, is_small: bool) -> None:
        """A view that `is_small` costs a recompute nothing to write."""
        self._is_small = is_small
        self._sizes = {key: change.size() for key, change in changes.items()}
        self._losses = {key: change.loses_rows for key, change in changes.items() if change}

    def of_recompute(self, node: Node) -> int:
        return sum(self._sizes[one.source] for one in node.subtree() if isinstance(one, Scan))

    def of_increment(self, node: Node) -> int:
        return sum(map(self._of_change, node.subtree()))

    def _of_change(self, node: Node) -> int:
        effects, rows = [effect_on(child, self._losses) for child in node.inputs], list(map(self._of_rows, node.inputs))
        if not any(effects):
            return 0
        if isinstance(node, InnerJoin):
            weight = _UNCHANGED_WEIGHT if self._is_small and sum(map(bool, effects)) > 1 else 1
            rows = [own if effect else int(own * weight) for own, effect in zip(rows, effects, strict=True)]
            return sum(sum(rows) - own for own, effect in zip(rows, effects, strict=True) if effect)
        if isinstance(node, Join):
            sides = [(0, 1), (1, 0)] if node.kind == "full" else [(0, 1)]
            return sum(rows[left] + 2 * rows[right] if effects[right] else rows[right] for left, right in sides)
        is_merged = can_merge(node, any(effect[1] for effect in effects if effect))
        return rows[0] if isinstance(node, Keyed) and not is_merged else 0

    def _of_rows(self, node: Node) -> int:
        if isinstance(node, Scan):
            return self._sizes[node.source]
        return 0 if isinstance(node, Stored) else sum(map(self._of_rows, node.inputs))
