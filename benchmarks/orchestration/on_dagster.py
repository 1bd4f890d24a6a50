"""`python on_dagster.py TASKS`: a chain of empty ops, a process each, on Dagster's fork server."""

import sys
from pathlib import Path

import dagster

#: The executor with which Dagster starts a process soonest: forked from a server that has imported it.
EXECUTOR = dagster.multiprocess_executor.configured({"start_method": {"forkserver": {}}})


def chain(tasks):
    @dagster.op(ins={"before": dagster.In(dagster.Nothing)}, out=dagster.Out(dagster.Nothing))
    def empty():
        pass

    @dagster.job(executor_def=EXECUTOR)
    def chained():
        last = empty.alias("t0")()
        for number in range(1, tasks):
            last = empty.alias(f"t{number}")(before=last)

    return chained


if __name__ == "__main__":
    job = dagster.build_reconstructable_job(
        "on_dagster", "chain", (int(sys.argv[1]),), reconstructor_working_directory=str(Path(__file__).parent)
    )
    with dagster.DagsterInstance.get() as instance:
        assert not instance.telemetry_enabled
        with dagster.execute_job(job, instance, raise_on_error=True) as result:
            Path("succeeded").write_text(str(len(result.get_step_success_events())))
