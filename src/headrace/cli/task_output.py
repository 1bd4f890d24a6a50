"""What a task printed or displayed, as lines."""

from __future__ import annotations

from collections.abc import Iterator

from headrace.cli.terminal import Line, Styled, grid
from headrace.cli.wording import counted, shortened
from headrace.events import Event, tasks

_ROWS_SHOWN = 20


def output_lines(event: Event, whole: bool = False) -> Iterator[Line]:
    """Nothing for an event that is not output. Unless `whole`, a table is cut to its first rows."""
    match event:
        case tasks.LogWritten():
            # A progress bar redraws its line after a carriage return; its last state counts.
            for line in event.text.removesuffix("\n").split("\n"):
                yield (line.rstrip("\r").rpartition("\r")[2],)
        case tasks.TableDisplayed():
            rows = event.rows
            if not whole:
                rows = [[value and shortened(value, 60) for value in row] for row in rows[:_ROWS_SHOWN]]
            yield from grid(event.columns, rows)
            if event.truncated or len(rows) < len(event.rows):
                yield (Styled(f"(the first {counted(len(rows), 'row')})", "dim"),)
        case tasks.HtmlDisplayed():
            yield (event.html if whole else Styled(f"(HTML of {counted(len(event.html), 'character')})", "dim"),)
