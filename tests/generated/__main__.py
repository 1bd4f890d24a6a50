"""Long runs: `python -m tests.generated FIRST_SEED LAST_SEED [--spark]`. README.md has the options."""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

from headrace.home import Home
from headrace.session import open_session
from tests.differential.recording import apache_spark
from tests.generated.answers import LaterRows, Runner, SparkRunner
from tests.generated.cases import labels
from tests.generated.oracles import FAULTS
from tests.generated.running import Run


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m tests.generated")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("--spark", action="store_true", help="judge by Apache Spark, not by NoREC and TLP")
    parser.add_argument("--slices", action="store_true", help="judge slices of arrays by copies of them")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns of labels, such as 'array_*' or 'sql:*'")
    parser.add_argument("--tries", type=int, default=300, help="the most queries that shrink one fault")
    options = parser.parse_args()
    chosen = [label for label in labels() if any(fnmatchcase(label, pattern) for pattern in options.only)]
    with ExitStack() as stack:
        spark = SparkRunner(apache_spark()) if options.spark else None
        if spark:
            stack.callback(spark.spark.stop)
        home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        ours = Runner(stack.enter_context(open_session(home, "embedded")).spark)
        if options.slices:
            ours, spark = (LaterRows(ours.spark, is_sliced=each) for each in (True, False))
        run = Run(ours, spark, options.tries)
        for seed in range(options.first, options.last + 1):
            for fault in run.faults(seed, chosen):
                print(fault, end="\n\n", flush=True)
            print(f"-- after seed {seed}: {run.queries} queries; cases: {dict(run.outcomes)}", file=sys.stderr)
    return any(run.outcomes[outcome] for outcome in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
