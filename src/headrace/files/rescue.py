"""What becomes of values and records that do not fit: the modes, the rescued column and the corrupt-record column."""

from __future__ import annotations

import json
import logging
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.types import StringType, StructType

from headrace.errors import HeadraceError
from headrace.files.model import Staged
from headrace.files.opening import read_failure
from headrace.files.parsed import FILE_PATH, Format, Indices, Parsed
from headrace.files.trees import compact_json, strings
from headrace.lake.volumes import writable_path
from headrace.storage.operations import write_whole

_log = logging.getLogger(__name__)

_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Settled:
    """The rescued and corrupt-record columns that have any value, and the rows to keep unless that is all."""

    columns: dict[str, pa.Array]
    keep: Indices | None = None


class Rescue:
    """Settles the chunks of one read, and counts for all of them."""

    def __init__(self, reader: Format, schema: StructType) -> None:
        settings = self._settings = reader.settings
        by_lower = {field.name.lower(): field for field in schema}
        rescued = by_lower.get((settings.rescued_column or "").lower()) if reader.rescuing else None
        corrupt = by_lower.get(settings.corrupt_column.lower()) if reader.is_text else None
        for field in (rescued, corrupt):
            if field is not None and field.dataType != StringType():
                message = f"The column `{field.name}` must be a string, and is {field.dataType.simpleString()}."
                raise HeadraceError("INVALID_CORRUPT_RECORD_TYPE", message)
        self._rescued, self._corrupt = (field.name if field else None for field in (rescued, corrupt))
        self.own_columns = {name for name in (self._rescued, self._corrupt) if name}
        self._rescuing = reader.rescuing
        self._keeps_fields = reader.keeps_malformed_fields
        self._mode = settings.mode
        self._bad_records_path = settings.options.text("badRecordsPath")
        if self._bad_records_path and settings.options.text("mode"):
            raise settings.options.invalid("mode", "left out when badRecordsPath is set")
        self._bad_records_name = f"{datetime.now(UTC):%Y%m%dT%H%M%S}/bad_records"
        self.first_fault: str | None = None
        self.dropped = 0
        self.malformed = 0
        #: The paths of the files that had a record which is not whole.
        self.with_malformed: set[str] = set()

    def settle(self, parsed: Parsed) -> Settled:
        self.dropped += parsed.dropped
        count, settings = len(parsed.origins), self._settings
        bad = dict(parsed.malformed)
        self.with_malformed.update(parsed.origins.files[at].path for at in np.unique(parsed.origins.owners[list(bad)]))
        if not self._rescuing:
            bad = {row: _misfit(values) for row, values in parsed.leftovers.items()} | bad
        leftovers = parsed.leftovers if self._rescuing else {}
        keep, columns = None, {}
        if bad:
            self._note_first(parsed, min(bad), bad[min(bad)])
            if self._bad_records_path or self._mode == "DROPMALFORMED":
                self._set_aside(parsed, bad)
                keep = np.delete(np.arange(count), list(bad))
            else:
                self.malformed += len(bad)
                if self._corrupt:
                    columns[self._corrupt] = _sparse({row: parsed.raw(row) for row in bad}, count)
                elif not self._keeps_fields:
                    leftovers = leftovers | {
                        row: {settings.corrupt_column: parsed.raw(row)} for row in parsed.malformed
                    }
        if self._rescued and (leftovers or parsed.unknown):
            columns[self._rescued] = self._rescued_texts(parsed, leftovers)
        return Settled(columns, keep)

    def _rescued_texts(self, parsed: Parsed, leftovers: dict[int, dict[str, Any]]) -> pa.Array:
        settings, owners = self._settings, parsed.origins.owners
        with_path = settings.options.flag("filePath.enabled", True)
        paths = [{FILE_PATH: settings.shown(file)} if with_path else {} for file in parsed.origins.files]
        texts = _sparse(
            {row: compact_json(values | paths[owners[row]]) for row, values in leftovers.items()}, len(owners)
        )
        if not parsed.unknown:
            return texts
        members = (pc.binary_join_element_wise(f",{compact_json(name)}", v, ":") for name, v in parsed.unknown.items())
        joined = pc.binary_join_element_wise(*members, "", null_handling="replace")
        ends = strings([f",{compact_json(path)[1:]}" if path else "}" for path in paths]).take(owners)
        objects = pc.binary_replace_slice(pc.binary_join_element_wise(joined, ends, ""), 0, 1, "{")
        return pc.if_else(pc.equal(joined, ""), texts, objects)

    def report(self, staged: Staged, first_fault: str) -> None:
        """Once for a whole read, however many shares it was parsed in."""
        if staged.dropped:
            _log.warning("Left out %d malformed records. The first: %s", staged.dropped, first_fault)
        elif not self._corrupt:
            _log.warning("Kept %d malformed records, with NULLs. The first: %s", staged.malformed, first_fault)

    def _note_first(self, parsed: Parsed, row: int, reason: str) -> None:
        file, place = parsed.origins.file(row), parsed.origins.place(row)
        if self._mode == "FAILFAST":
            cause = f"[MALFORMED_RECORD_IN_PARSING] At {place}, {reason}: {parsed.raw(row)[:_SHOWN_CHARACTERS]!r}."
            raise read_failure(self._settings, file, f"{cause} Set the option mode to PERMISSIVE to read on.")
        self.first_fault = self.first_fault or f"{self._settings.shown(file)}, {place}: {reason}."

    def _set_aside(self, parsed: Parsed, bad: dict[int, str]) -> None:
        self.dropped += len(bad)
        if not self._bad_records_path:
            return
        target = writable_path(self._settings.home, self._bad_records_path) / self._bad_records_name
        shown, origins = self._settings.shown, parsed.origins
        records = ({"path": shown(origins.file(n)), "record": parsed.raw(n), "reason": bad[n]} for n in sorted(bad))
        write_whole(target / f"part-{uuid.uuid4()}", "".join(f"{json.dumps(each)}\n" for each in records).encode())


def _misfit(values: dict[str, object]) -> str:
    name, value = next(iter(values.items()))
    return f"{compact_json(value)[:_SHOWN_CHARACTERS]} does not fit the type of `{name}`"


def _sparse(texts: dict[int, str], count: int) -> pa.Array:
    positions = np.full(count, -1)
    positions[list(texts)] = np.arange(len(texts))
    return strings(list(texts.values())).take(pa.array(positions, mask=positions < 0))
