"""`DataFrameWriter.save` to files. The engine writes Parquet; the format, the folders and the mode are ours."""

from __future__ import annotations

import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from headrace.errors import HeadraceError, unsupported
from headrace.files.folder_locks import folder_locked, partition_folders
from headrace.files.model import Reader, SourceFile
from headrace.files.options import Options
from headrace.files.parts import FORMATS, PartWriter, parts_in, renumbered
from headrace.files.publishing import PENDING, LockedFolder
from headrace.files.spreading import cluster_of, groups_of, spread
from headrace.files.write_journal import JOURNAL
from headrace.home import Home
from headrace.lake.volumes import writable_path
from headrace.storage.durability import note_changed, sync_noted
from headrace.storage.operations import settle_tree
from headrace.storage.paths import AnyPath, is_within
from headrace.storage.scratch import Scratch

if TYPE_CHECKING:
    from headrace.engine.executors import Executors

_SUCCESS = "_SUCCESS"
_MODES = ("error", "errorifexists", "default", "ignore", "append", "overwrite")


class SinkBatch(NamedTuple):
    """One try at a stream's batch. Its files are named `<prefix><token>-<number>of<count>.<extension>`."""

    prefix: str
    #: Raises if another host has taken the stream over.
    confirm: Callable[[], None]
    #: No other try has it, so a host that wakes late neither overwrites nor deletes the files of another.
    token: int = 0


def write_files(
    home: Home,
    parquet_folder: Path,
    format: str,
    path: str,
    options: Mapping[str, str],
    *,
    mode: str,
    partition_by: Sequence[str],
    time_zone: str = "UTC",
    conf: Mapping[str, str] | None = None,
    executors: Executors | None = None,
    batch: SinkBatch | None = None,
) -> None:
    """Writes the rows of the Parquet files under `path`. Our readers see all of them or none, also after a kill."""
    format, mode = format.lower(), mode.lower()
    if format not in FORMATS:
        raise unsupported(f"writing {format} files", "Write csv, json, parquet, text or delta.")
    if mode not in _MODES:
        raise HeadraceError("INVALID_SAVE_MODE", f"The save mode {mode!r} is none of {', '.join(_MODES)}.")
    settings = Options(Reader.SPARK_READ, options, conf, writes=True)
    dynamic = settings.choice("partitionOverwriteMode", ["static", "dynamic"], "static") == "dynamic"
    target = writable_path(home, path).resolve()
    if mode not in ("append", "overwrite"):
        _recover(home, target)
    if not _check_mode(target, path, mode):
        return
    _check_target(home, target, path, mode)
    # A volume's root may be a mounted folder, whose parent is not ours to write in.
    beside = home.scratch if not isinstance(target, Path) else target if target.is_dir() else target.parent
    with closing(Scratch(beside, PENDING)) as scratch:
        (pending := scratch.new_folder()).mkdir()
        writer = PartWriter(format, settings, time_zone, partition_by)
        sources = sorted(parquet_folder.rglob("*.parquet"))
        if cluster := cluster_of(executors):
            _write_on_cluster(cluster, writer, sources, pending)
        else:
            writer.write(sources, pending)
        with _recovered(home, target) as folder:
            if batch:
                batch.confirm()
                folder.replace({}, pending, _named_for(batch, pending), confirm=batch.confirm)
            elif _check_mode(target, path, mode):
                _publish(folder, target, pending, mode == "overwrite", dynamic and bool(partition_by))
    note_changed(target)
    sync_noted()  # A checkpoint, or the record of a run, may now count on these rows.


def settle_batch(home: Home, target: AnyPath, prefix: str, token: int) -> bool:
    """Whether all files of that try at a batch are there. If only some are, they are removed."""
    # Headrace 0.1 put neither a token nor a count into the names.
    pattern = re.compile(rf"{re.escape(prefix)}(?:{token:x}-\d+of(\d+)|\d+)\.")
    with _recovered(home, target := target.resolve()) as folder:
        contents = folder.contents()
        counts = {path: found[1] for path in contents if (found := pattern.match(Path(path).name))}
        if set(counts.values()) != {str(len(counts))}:
            folder.replace({path: contents[path] for path in counts}, Path(), [])
            return False
    for path in counts:  # Their writer may have been killed before it synced their folders.
        note_changed((target / path).parent)
    return True


@contextmanager
def _recovered(home: Home, target: AnyPath) -> Iterator[LockedFolder]:
    with folder_locked(home, target) as lock:
        (folder := LockedFolder(target, lock)).recover()
        yield folder


def _recover(home: Home, target: AnyPath) -> None:
    """The target may exist only for the files of a write that never committed."""
    for folder in partition_folders(target):
        if (folder / JOURNAL).is_file():
            with _recovered(home, folder):
                pass


def _publish(folder: LockedFolder, target: AnyPath, pending: Path, overwrites: bool, is_dynamic: bool) -> None:
    parts, success = parts_in(pending), target / _SUCCESS
    replaces_file = overwrites and target.is_file()
    if replaces_file and not _can_write_below(target):
        settle_tree(pending)
        target.unlink()
        replaces_file = False
    if isinstance(target, Path) and not target.exists():
        (pending / _SUCCESS).touch()
        settle_tree(pending)
        sync_noted()
        with suppress(OSError):  # A writer of another home was first.
            pending.rename(target)
            return
    old = folder.contents({str(part.parent) for part in parts} if is_dynamic else ["."]) if overwrites else {}
    # Other programs do not know the journal. Without `_SUCCESS`, they can at least tell that the folder is not whole.
    if was_whole := old.pop(_SUCCESS, None) is not None or (bool(old) and success.is_file()):
        success.unlink()
    try:
        folder.replace(old, pending, list(map(str, parts)))
    except BaseException:
        with suppress(HeadraceError, OSError):
            if was_whole and not (target / JOURNAL).is_file():
                success.touch()
        raise
    if replaces_file:
        target.unlink()
    if overwrites and not is_dynamic:
        folder.remove_empty_folders()
    success.touch()


def _can_write_below(file: AnyPath) -> bool:
    """Most stores allow it, and readers then see the object until it is deleted."""
    try:
        (file / _SUCCESS).touch()
    except (HeadraceError, OSError):
        return False
    return True


def _named_for(batch: SinkBatch, pending: Path) -> list[str]:
    parts = parts_in(pending)
    stems = (f"{batch.prefix}{batch.token:x}-{number}of{len(parts)}" for number in range(len(parts)))
    named = [part.with_name(stem + part.name[part.name.index(".") :]) for part, stem in zip(parts, stems, strict=True)]
    for part, name in zip(parts, named, strict=True):
        (pending / part).rename(pending / name)
    return list(map(str, named))


def _write_on_cluster(cluster: Executors, writer: PartWriter, sources: Sequence[Path], pending: Path) -> None:
    """Executors write beside the sources, since they need not see the target."""
    files = [SourceFile(str(source), source.stat().st_size, source.stat().st_mtime_ns) for source in sources]
    folders = spread(cluster, partial(_write_beside, writer), groups_of(files))
    parts = [(folder, part) for folder in folders for part in parts_in(folder)]
    for number, (folder, part) in enumerate(parts):
        (pending / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / part, pending / renumbered(part, number))


def _write_beside(writer: PartWriter, files: Sequence[SourceFile]) -> Path:
    sources = [Path(file.path) for file in files]
    writer.write(sources, folder := sources[0].with_name(uuid.uuid4().hex))
    return folder


def _check_mode(target: AnyPath, path: str, mode: str) -> bool:
    """Whether there is anything to write."""
    if mode == "overwrite" or not (target.is_file() if mode == "append" else target.exists()):
        return True
    if mode == "ignore":
        return False
    message = f'Path {path} already exists. Set mode as "overwrite" to overwrite the existing path.'
    raise HeadraceError("PATH_ALREADY_EXISTS", message, {"outputPath": path})


def _check_target(home: Home, target: AnyPath, path: str, mode: str) -> None:
    if any((folder / "_delta_log").is_dir() for folder in (target, *target.parents)):
        raise HeadraceError("DELTA_INVALID_FORMAT", f'{path} belongs to a Delta table. Write it with format("delta").')
    precious = (home.tables, home.volumes, Path.cwd(), Path.home())
    if mode == "overwrite" and any(is_within(folder.resolve(), target) for folder in precious):
        message = f"Overwriting {path} would delete the project, its data or your home folder. Name a folder below it."
        raise HeadraceError("UNSUPPORTED_OVERWRITE.PATH", message, {"path": path})
