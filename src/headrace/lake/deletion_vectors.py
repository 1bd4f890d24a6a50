"""Deletion vectors: the positions of the rows in a Parquet file that no longer count."""

from __future__ import annotations

import base64
import struct
import uuid
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from headrace.errors import HeadraceError
from headrace.storage.copies import on_disk
from headrace.storage.paths import AnyPath

if TYPE_CHECKING:
    from pyroaring import BitMap64

FILE_PREFIX = "deletion_vector_"

_FORMAT_VERSION = b"\x01"
_MAGIC = struct.pack("<I", 1681511377)
_NUMBER = struct.Struct(">I")
_UUID_CHARACTERS = 20
# Z85 is the standard library's Base85 with another alphabet.
_BASE85 = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
_Z85 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


@dataclass(frozen=True)
class DeletionVector:
    """As the log describes one, or else `unsaved`."""

    #: `u` for a file that is named by a UUID, `p` for one at a path, `i` for a bitmap in the log.
    storage: str
    address: str
    offset: int | None
    size: int = field(compare=False)
    cardinality: int = field(compare=False)
    #: The bitmap of a vector that is in no file yet.
    unsaved: bytes = b""

    @staticmethod
    def of_action(action: Mapping[str, Any]) -> DeletionVector | None:
        """That of an `add` or `remove` action."""
        if not (found := action.get("deletionVector")) or not found.get("storageType"):
            return None
        place = found["storageType"], found["pathOrInlineDv"], found.get("offset")
        return DeletionVector(*place, found["sizeInBytes"], found["cardinality"])

    @staticmethod
    def of_positions(positions: BitMap64) -> DeletionVector:
        (compact := positions.copy()).run_optimize()
        data = _MAGIC + compact.serialize()
        return DeletionVector("", "", None, len(data), len(positions), data)

    def descriptor(self) -> dict[str, Any]:
        assert not self.unsaved, "a vector is saved before it is committed"
        offset = {} if self.offset is None else {"offset": self.offset}
        sizes = {"sizeInBytes": self.size, "cardinality": self.cardinality}
        return {"storageType": self.storage, "pathOrInlineDv": self.address, **offset, **sizes}

    @property
    def path(self) -> str | None:
        """Of its file if it has one, spelled as the log spells that of a data file."""
        if self.storage != "u":
            return self.address if self.storage == "p" else None
        folder, name = self.address[:-_UUID_CHARACTERS], self.address[-_UUID_CHARACTERS:]
        return f"{folder}/" * bool(folder) + file_name(uuid.UUID(bytes=_from_z85(name)))

    def positions(self, file: AnyPath | None) -> BitMap64:
        """`file` is where its `path` leads."""
        from pyroaring import BitMap64

        data = self._read(file) if file else self.unsaved or _from_z85(self.address)[: self.size]
        if not data.startswith(_MAGIC) or len(found := BitMap64.deserialize(data[4:])) != self.cardinality:
            raise self._damaged()
        return found

    def _read(self, file: AnyPath) -> bytes:
        try:
            with on_disk(file).open("rb") as contents:
                contents.seek(self.offset or 0)
                entry = contents.read(self.size + 2 * _NUMBER.size)
        except FileNotFoundError:
            message = f"The table's file {self.path} is gone. VACUUM removes the files of old versions."
            raise HeadraceError("FAILED_READ_FILE.FILE_NOT_EXIST", message) from None
        if entry != _entry(data := entry[_NUMBER.size : -_NUMBER.size]):
            raise self._damaged()
        return data

    def _damaged(self) -> HeadraceError:
        message = f"The deletion vector in {self.path or 'the log'} is damaged. RESTORE an earlier version."
        return HeadraceError("DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH", message)


def bitmap(positions: Iterable[int] = ()) -> BitMap64:
    from pyroaring import BitMap64

    return BitMap64(positions)


def file_name(name: uuid.UUID) -> str:
    return f"{FILE_PREFIX}{name}.bin"


def packed(unsaved: Iterable[DeletionVector], name: uuid.UUID) -> tuple[bytes, dict[DeletionVector, DeletionVector]]:
    """The contents of one file for these vectors, and what each becomes once the table has it under `file_name`."""
    address = base64.b85encode(name.bytes).translate(bytes.maketrans(_BASE85, _Z85)).decode()
    contents, saved = bytearray(_FORMAT_VERSION), {}
    for vector in dict.fromkeys(unsaved):
        saved[vector] = DeletionVector("u", address, len(contents), vector.size, vector.cardinality)
        contents += _entry(vector.unsaved)
    return bytes(contents), saved


def _entry(data: bytes) -> bytes:
    return _NUMBER.pack(len(data)) + data + _NUMBER.pack(zlib.crc32(data))


def _from_z85(text: str) -> bytes:
    return base64.b85decode(text.encode().translate(bytes.maketrans(_Z85, _BASE85)))
