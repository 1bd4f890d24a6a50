"""A table's log laid out anew for `deltalake`, which thus needs no keys to a store and writes nothing in place."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from headrace.errors import HeadraceError
from headrace.lake.log import log_folder
from headrace.lake.replay import SIDECARS, segment_of
from headrace.storage.copies import mirror, private_folder
from headrace.storage.operations import remove_tree, write_whole
from headrace.storage.paths import AnyPath, StorePath

_LAST_CHECKPOINT = "_last_checkpoint"


def write_checkpoint(table: AnyPath, version: int) -> None:
    """`deltalake` syncs nothing. In the log itself, a power cut could leave a checkpoint that fails all reads."""
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    with _copy_of_log(table, version) as copy:
        try:
            DeltaTable(copy, version=version).create_checkpoint()
        except DeltaError as error:
            raise HeadraceError("DELTA_CHECKPOINT_FAILED", f"The log was not checkpointed: {error}") from None
        for name in (f"{version:020}.checkpoint.parquet", _LAST_CHECKPOINT):
            write_whole(log_folder(table) / name, (log_folder(copy) / name).read_bytes())


@contextmanager
def _copy_of_log(table: AnyPath, version: int) -> Iterator[Path]:
    if isinstance(table, StorePath):
        copy = _copy_from_store(table, version)
        try:
            yield copy
        finally:
            remove_tree(copy)
        return
    folder = table.absolute() / log_folder(table).name
    with TemporaryDirectory(prefix="headrace-log-") as temporary:
        (links := Path(temporary, folder.name)).mkdir()
        for file in (*_needed(table, version), *folder.glob(SIDECARS)):
            (links / file.name).symlink_to(folder / file.name)
        yield links.parent


def _copy_from_store(table: StorePath, version: int) -> Path:
    """A table's folder with just the part of the log that this version is read from."""
    files = [file for file in _needed(table, version) if isinstance(file, StorePath)]
    sidecars = (table / log_folder(table).name / SIDECARS).files()
    return mirror(table, [*files, *sidecars], private_folder(table.store))


def _needed(table: AnyPath, version: int) -> list[AnyPath]:
    segment = segment_of(table, version)
    return [*segment.checkpoint, *segment.commits.values()]
