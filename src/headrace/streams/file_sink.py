"""Plain files as a sink."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from headrace.files import write_files
from headrace.lake.volumes import writable_path
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.streams.model import Batch
from headrace.streams.sinks import Sink, Written


@dataclass(frozen=True)
class FileSink(Sink):
    """Files are named for their batch, so that a restart can remove those of a batch that did not finish."""

    path: str
    format: str
    options: Mapping[str, str]
    partition_by: tuple[str, ...] = ()

    def write(self, context: QueryContext, batch: Batch) -> Written:
        target, staged = self._target(context), context.scratch.new_folder()
        draft = target / f".{batch.stream_id}"
        try:
            count = sum(pq.read_metadata(file).num_rows for file in context.engine.write_parquet(batch.rows, staged))
            if count:
                place = (context.home, staged, self.format, f"file:{draft}", self.options)
                write_files(
                    *place, mode="overwrite", partition_by=self.partition_by, time_zone=context.settings.time_zone
                )
            for number, file in enumerate(sorted(file for file in draft.rglob("part-*") if file.is_file())):
                folder = target / file.parent.relative_to(draft)
                folder.mkdir(parents=True, exist_ok=True)
                file.rename(folder / f"{_prefix(batch.stream_id, batch.id)}{number}{''.join(file.suffixes)}")
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            shutil.rmtree(draft, ignore_errors=True)
        return Written(count)

    def has_taken(self, context: QueryContext, stream_id: str, batch_id: int) -> None:
        """It cannot tell, and clears the way for the same batch again."""
        for file in list(self._target(context).rglob(f"{_prefix(stream_id, batch_id)}*")):
            file.unlink()

    def _target(self, context: QueryContext) -> Path:
        target = writable_path(context.home, self.path)
        access.require_path(context, target, "WRITE VOLUME")
        return target


def _prefix(stream_id: str, batch_id: int) -> str:
    return f"part-{batch_id:08}-{stream_id}-"
