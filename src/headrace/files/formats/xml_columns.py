"""Well-formed XML rows, a column at a time: one table of all their elements, attributes and texts.

It gives the columns that `xml_files` gets from trees, and tells which rows hold something that does not fit.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.files import limits
from headrace.files.lines import rows_where
from headrace.files.parsed import Indices
from headrace.files.schemas import arrow_type, struct_of
from headrace.files.values import TextValues, failed_rows
from headrace.plans.arrow_strings import bytes_of, texts_of

#: Rows with no comment, CDATA or instruction, whose attributes are in double quotes and need no normalizing.
PLAIN = r"""^(?:<[^!?>"'][^>"']*(?:"[^">\t\n\r]*"[^>"']*)*>[^<\r]*)*$"""

_NAME = re.compile(r"[^<>/= \t\n\r]+")
_CHARACTER = re.compile(r"&#(x?)(\w+);")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}

#: Members, and for each the position of the value that it is a member of.
Members = tuple[Indices, Indices]


@dataclass(frozen=True)
class XmlRules:
    """What the options make of elements."""

    prefix: str
    value_tag: str
    null: str | None
    has_attributes: bool
    trims: bool
    local_names: bool
    matches_case: bool
    infers_types: bool
    values: TextValues

    def name(self, written: str) -> str:
        return written.rpartition(":")[2] if self.local_names else written


class XmlColumns:
    """A member is an element, an attribute, or a text beside those. It is known by its position in the arrays here."""

    def __init__(self, rows: pa.Array, rules: XmlRules) -> None:
        """The rows must match `PLAIN`."""
        self._rules, self._numbers = rules, {rules.value_tag: 0}
        tags, texts, opens, inside = _tokens(rows)
        starts = np.flatnonzero(opens)
        element_at = np.append(np.cumsum(opens) - 1, -1)
        parents = element_at[np.append(-1, inside)[starts]]
        names, holders, attribute_names, attribute_texts = self._names_and_attributes(tags.take(starts))
        self._rows = np.flatnonzero(parents < 0)
        is_node = np.zeros(len(starts), bool)
        is_node[parents[parents >= 0]] = is_node[holders] = is_node[self._rows] = True
        owners = element_at[inside]
        lengths = np.diff(bytes_of(texts)[1])
        loose = np.flatnonzero(is_node[owners] & (owners >= 0) & (lengths > 0))
        loose_texts = _unescaped(texts.take(loose))
        is_said = pc.invert(pc.utf8_is_space(loose_texts))
        loose = loose[rows_where(is_said)]
        own_texts = texts.take(pa.array(starts, mask=is_node | (inside[starts] != starts))).fill_null("")

        self._parents = np.concatenate([parents, holders, owners[loose]])
        self._names = np.concatenate([self._spelled_alike(names, parents), attribute_names, np.zeros(len(loose), int)])
        self._is_node = np.concatenate([is_node, np.zeros(len(holders) + len(loose), bool)])
        leaves = pa.concat_arrays([_unescaped(own_texts), _unescaped(attribute_texts), loose_texts.filter(is_said)])
        leaves = pc.utf8_trim_whitespace(leaves) if rules.trims else leaves
        self._texts = leaves if rules.null is None else pc.if_else(pc.equal(leaves, rules.null), None, leaves)
        self._is_present = self._is_node | self._texts.is_valid().to_numpy(zero_copy_only=False)
        self._has_text = ~self._is_node & (pc.binary_length(self._texts).fill_null(0).to_numpy() > 0)
        self._row_of = np.cumsum(parents < 0) - 1
        self._row_of = np.concatenate([self._row_of, self._row_of[self._parents[len(starts) :]]])
        self._misfits = np.zeros(len(rows), bool)
        self._rescuing = self.saw_unknown = False

    def keys(self) -> t.StructType:
        """The rows' columns, all as strings."""
        text, found = t.StringType(), self._members(self._rows).items()
        return struct_of((name, t.ArrayType(text) if _repeats(owners) else text) for name, (_, owners) in found)

    def inferred(self) -> t.DataType:
        return self._type_of(self._rows)

    def columns(self, schema: t.StructType, *, rescuing: bool) -> tuple[list[pa.Array], Indices]:
        """And the rows for which they are not right."""
        self._rescuing = rescuing
        return self._fields(self._rows, schema), np.flatnonzero(self._misfits)

    def _number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def _names_and_attributes(self, tags: pa.Array) -> tuple[Indices, Indices, Indices, pa.Array]:
        """The name of each tag; and of each attribute its tag, name and value. Between the values, few texts differ."""
        rules, split = self._rules, pc.split_pattern(tags, '"')
        pieces, tag_of, firsts = split.flatten(), split.value_parent_indices().to_numpy(), split.offsets.to_numpy()[:-1]
        is_value = (np.arange(len(pieces)) - firsts[tag_of]) % 2 == 1

        def numbers(places: Indices, word: int, prefix: str) -> Indices:
            encoded = pieces.take(places).dictionary_encode()
            names = (prefix + rules.name(_NAME.findall(piece)[word]) for piece in encoded.dictionary.to_pylist())
            return np.asarray(pa.array(map(self._number, names), pa.int64()).take(encoded.indices))

        values = np.flatnonzero(is_value & rules.has_attributes)
        return numbers(firsts, 0, ""), tag_of[values], numbers(values - 1, -1, rules.prefix), pieces.take(values)

    def _spelled_alike(self, names: Indices, parents: Indices) -> Indices:
        """Children whose names differ only in case go by that of the first."""
        lower: dict[str, int] = {}
        folded = np.array([lower.setdefault(name.lower(), len(lower)) for name in self._numbers])
        if self._rules.matches_case or len(lower) == len(folded):
            return names
        _, first, same = np.unique(parents * len(lower) + folded[names], return_index=True, return_inverse=True)
        return names[first[same]]

    def _members(self, values: Indices) -> dict[str, Members]:
        """By name, as first seen. A value of -1 is absent, and a mere text is its own member under the value tag."""
        present = np.flatnonzero(values >= 0)
        position = np.full(len(self._parents) + 1, -1)
        position[values[present]] = present
        children = np.flatnonzero(position[self._parents] >= 0)
        bare = present[self._has_text[values[present]]]
        members = np.concatenate([children, values[bare]])
        owners = np.concatenate([position[self._parents[children]], bare])
        names = np.concatenate([self._names[children], np.zeros(len(bare), int)])
        order = np.argsort(names.astype(np.min_scalar_type(len(self._numbers))), kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(names[order])) + 1) if len(order) else []
        if len(groups) > limits.MAX_COLUMNS:
            raise limits.TooWide
        spelled = list(self._numbers)
        groups.sort(key=lambda group: members[group[0]])
        groups = [group[np.argsort(owners[group], kind="stable")] for group in groups]
        return {spelled[names[group[0]]]: (members[group], owners[group]) for group in groups}

    def _type_of(self, values: Indices) -> t.DataType:
        if self._is_node[values].any():
            kinds = ((name, self._type_of(own), owners) for name, (own, owners) in self._members(values).items())
            return struct_of((name, t.ArrayType(kind) if _repeats(owners) else kind) for name, kind, owners in kinds)
        if not len(texts := self._texts.take(values[self._has_text[values]])):
            return t.NullType()
        kind = self._rules.values.infer(texts) if self._rules.infers_types else t.StringType()
        return t.LongType() if isinstance(kind, t.IntegerType) else kind

    def _fields(self, values: Indices, kind: t.StructType) -> list[pa.Array]:
        spelled = {} if self._rules.matches_case else {name.lower(): name for name in kind.names}
        found, known = defaultdict[str, list[Members]](list), set(kind.names)
        for name, members in self._members(values).items():
            found[name if name in known else spelled.get(name.lower(), name)].append(members)
        for name, spellings in found.items():
            self.saw_unknown |= name not in known
            for own, _ in spellings[1:] if name in known else spellings * self._rescuing:
                self._mark(own)
        nothing = (np.zeros(0, int),) * 2
        return [self._column(*found.get(field.name, [nothing])[0], len(values), field.dataType) for field in kind]

    def _column(self, members: Indices, owners: Indices, count: int, kind: t.DataType) -> pa.Array:
        target, is_repeated = arrow_type(kind), np.bincount(owners, minlength=count)[owners] > 1
        is_kept = is_repeated | self._is_present[members]
        members, owners, is_repeated = members[is_kept], owners[is_kept], is_repeated[is_kept]
        if isinstance(kind, t.ArrayType):
            sizes = np.bincount(owners, minlength=count)
            items = self._column(members, np.arange(len(members)), len(members), kind.elementType)
            offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
            return pa.ListArray.from_arrays(offsets, items, type=target, mask=pa.array(sizes == 0))
        self._mark(members[is_repeated])
        values = np.full(count, -1)
        values[owners] = members
        if isinstance(kind, t.StructType) and kind:
            mask = pa.array(values < 0)
            return pa.StructArray.from_arrays(self._fields(values, kind), fields=list(target), mask=mask)
        if isinstance(kind, t.StructType | t.MapType):
            self._mark(members)
            return pa.nulls(count, target)
        self._mark(members[self._is_node[members]])
        is_null = (values < 0) | (~self._has_text[values] & (kind != t.StringType()))
        column = self._rules.values.convert(texts := self._texts.take(pa.array(values, mask=is_null)), kind)
        self._mark(values[failed_rows(texts, column)])
        return column

    def _mark(self, members: Indices) -> None:
        self._misfits[self._row_of[members]] = True


def _tokens(rows: pa.Array) -> tuple[pa.Array, pa.Array, Indices, Indices]:
    """The tags; the text after each; whether it starts an element; and the tag whose element holds that text, or -1."""
    data, _ = bytes_of(rows)
    starts, ends = np.flatnonzero(data == ord("<")), np.flatnonzero(data == ord(">")) + 1
    ends = ends if len(ends) == len(starts) else ends[np.searchsorted(ends, starts, "right")]
    parts = texts_of(data, np.append(np.column_stack([starts, ends]), len(data)))
    opens = data[starts + 1] != ord("/")
    deepens = opens & (data[ends - 2] != ord("/"))
    depths, places = np.cumsum(deepens.astype(np.int32) - ~opens), np.arange(len(starts))
    if (depths - deepens + opens).max() > limits.MAX_NESTING:
        raise limits.TooDeep
    # Among the tags that leave one depth behind them, the first of each element's is the one that opened it.
    order = np.argsort(depths.astype(np.uint8), kind="stable")
    inside = np.empty_like(places)
    inside[order] = order[np.maximum.accumulate(places * deepens[order])]
    inside[depths == 0] = -1
    return parts.take(2 * places), parts.take(2 * places + 1), opens, inside


def _unescaped(texts: pa.Array) -> pa.Array:
    if not np.any(bytes_of(texts)[0] == ord("&")):
        return texts
    if (is_numbered := pc.match_substring(texts, "&#")).true_count:
        spelled = [_CHARACTER.sub(_character, text) for text in texts.filter(is_numbered).to_pylist()]
        texts = pc.replace_with_mask(texts, is_numbered, pa.array(spelled))
    for entity, character in _ENTITIES.items():
        texts = pc.replace_substring(texts, entity, character)
    return texts


def _character(reference: re.Match[str]) -> str:
    return chr(int(reference[2], 16 if reference[1] else 10)).replace("&", "&amp;")


def _repeats(owners: Indices) -> bool:
    return bool(np.any(owners[1:] == owners[:-1]))
