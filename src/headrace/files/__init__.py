"""Files in and out: listing, parsing, inference and rescue, the same on every engine."""

from headrace.files.model import METADATA_COLUMN, METADATA_TYPE, NewColumnsFound, Reader, SourceFile, Staged
from headrace.files.source import FileSource

__all__ = ["METADATA_COLUMN", "METADATA_TYPE", "FileSource", "NewColumnsFound", "Reader", "SourceFile", "Staged"]
