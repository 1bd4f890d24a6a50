"""Show that a statement's cost follows its work and not its table, and fail on a wrong answer."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.skipping import growth, scattered
from headrace.home import Home
from headrace.session import open_session

CDC = "cdc"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.skipping", description=__doc__)
    parser.add_argument("--engine", default="embedded")
    parser.add_argument("--files", type=int, default=200, help="of the smaller table; the larger has ten times as many")
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the table that AUTO CDC changes")
    parser.add_argument("--repeat", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=[*growth.CASES, CDC], default=[*growth.CASES, CDC])
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="skipping-") as scratch,
        open_session(Home(Path(scratch, "home")), options.engine) as session,
    ):
        if names := [name for name in options.only if name != CDC]:
            print(
                *growth.report(options.files, growth.run(session, options.files, options.repeat, names)), "", sep="\n"
            )
        if CDC in options.only:
            print(*scattered.report(options.rows, scattered.run(session, options.rows)), sep="\n")


if __name__ == "__main__":
    main()
