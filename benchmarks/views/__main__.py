"""Time incremental refreshes against recomputes, and fail unless their rows agree."""

from __future__ import annotations

import argparse
import gc
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.views import growth, tpch
from headrace.home import Home
from headrace.session import open_session


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.views", description=__doc__)
    parser.add_argument("--engine", default="embedded")
    parts = parser.add_subparsers(dest="part", required=True)
    queries = parts.add_parser("tpch", help="the 22 queries after inserts and deletes")
    queries.add_argument("--scale", type=float, default=1.0)
    queries.add_argument("--share", type=float, default=0.001, help="of each table, inserted and then deleted")
    queries.add_argument("--only", nargs="+", type=int, choices=tpch.QUERIES, default=list(tpch.QUERIES))
    join = parts.add_parser("join", help="a join and aggregate after a small append")
    join.add_argument("--rows", type=int, default=10_000_000)
    join.add_argument("--repeat", type=int, default=5)
    updates = parts.add_parser("updates", help="the last of many small updates against the fifth")
    updates.add_argument("--count", type=int, default=500)
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="views-") as scratch,
        open_session(Home(Path(scratch, "home")), options.engine) as session,
    ):
        gc.freeze()  # As in a task's process. Visiting all that was imported takes as long as a refresh.
        if options.part == "tpch":
            lines = tpch.report(tpch.run(session, Path(scratch, "data"), options.scale, options.share, options.only))
        elif options.part == "join":
            lines = growth.report_appends(options.rows, growth.after_appends(session, options.rows, options.repeat))
        else:
            lines = growth.report_updates(growth.small_updates(session, max(options.count, 2)))
        print(*lines, sep="\n")


if __name__ == "__main__":
    main()
