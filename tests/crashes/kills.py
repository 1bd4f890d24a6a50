"""`kill -9` at random moments of a job, while files arrive: `python -m tests.crashes.kills N [seed]`.

The seed fixes the input and every choice, though not how far a run has got when its time is up.
"""

import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.crashes.model import FROM_FILES
from tests.crashes.plant import Plant, family_of, is_running, kill
from tests.crashes.watcher import Watcher
from tests.scenarios.sandbox import wait_until

#: `all`: every process. `command`: it alone, and its workers notice. `task`: those of the tasks.
#: `spared`: the command, while its workers are kept from noticing, so that they go on beside the next run.
VICTIMS = ("all", "command", "task", "spared")
_KILLS_A_HOME, _HOMES_AT_ONCE = 20, 2
#: Homes take turns. Most have few tables, since a kill costs the run up to it.
_TABLES = (
    FROM_FILES,
    ["bronze", "silver", "copied"],
    ["latest", "history"],
    ["bronze", "by_key", "sifted"],
    ["seen", "totals", "copied"],
)


class Episode:
    """One home, from nothing to its last, undisturbed run."""

    def __init__(self, folder, seed):
        self._chance, self.tally = random.Random(seed), Counter()
        self._plant = Plant(folder, _TABLES[seed % len(_TABLES)], seed=seed)
        # A full refresh counts its rows anew, so the others' counts can be checked and these cannot.
        self._refreshes_fully, self._is_refreshing = seed % 4 == 3, False
        self._spared = []
        #: How many fault points a whole run passes, roughly. Kills are spread over that many.
        self._length = 2 + 5 * len(self._plant.tables)

    def play(self, kills):
        plant = self._plant
        plant.land()
        plant.run("sql 'SELECT 1'")
        with Watcher(plant) as watcher:
            try:
                hits = 0
                while hits < kills:
                    hits += self._run_and_kill()
            finally:
                kill(self._spared)
            plant.run(self._call())
        self.tally.update({"homes": 1, "files": plant.files, "versions read": watcher.versions})

    def check(self):
        self._plant.check(with_counts=not self._refreshes_fully)

    def _call(self):
        return "run load --full-refresh-all" if self._is_refreshing else "run load"

    def _run_and_kill(self):
        """Whether the kill hit a run that was at work."""
        plant, chance = self._plant, self._chance
        self._is_refreshing |= self._refreshes_fully and chance.random() < 0.2
        victim, points, delay = chance.choice(VICTIMS), chance.randint(1, self._length), chance.random()
        plant.land(chance.random() < (0.2 if self._is_refreshing else 0.9))
        run, earlier, self._spared = plant.traced(self._call()), self._spared, []
        try:
            self._await(run, points // 2)
            plant.land(chance.random() < 0.2)
            step = self._await(run, points)
            time.sleep(delay * step)
            family = family_of(run)
            self._strike(victim, family, run)
            ended = run.wait()
        finally:
            kill(earlier)
        is_hit = "TASK_PROCESS_DIED" in ended.output if victim == "task" else ended.status is None
        if is_hit:
            self.tally.update({"kills": 1, f"victim {victim}": 1, "in a full refresh": self._is_refreshing})
        elif ended.status == 0:
            self._is_refreshing = False
            self.tally["runs that ended first"] += 1
        else:  # Only a worker of the run before may stand in a run's way.
            assert "PIPELINE_UPDATE_IN_PROGRESS" in ended.output, ended.output
            self.tally["runs refused beside a spared worker"] += 1
        return is_hit

    def _await(self, run, points):
        """Until the run has passed so many points, or ended. Gives the time that a step between two may take."""
        began = time.monotonic()
        while is_running(run.pid) and self._steps() < points:
            assert time.monotonic() - began < 600, f"The run hangs.\n{run.output_so_far()}"
            time.sleep(0.02)
        return min(4 * (time.monotonic() - began) / points, 1) if points else 0

    def _steps(self):
        return sum(len(pids) for point, pids in self._plant.passages().items() if point != "run_recorded")

    def _strike(self, victim, family, run):
        if victim == "command":  # Under a daemon this is the client, and the command must die with it.
            with suppress(ProcessLookupError):
                run.send_signal(signal.SIGKILL)
            wait_until(lambda: not any(is_running(process.pid) for process in family[:1]))
        if victim == "spared":
            self._spared = family[1:]
            for server in family[1:2]:
                with suppress(psutil.NoSuchProcess):
                    server.suspend()
        kill({"all": family, "task": family[2:]}.get(victim, family[:1]))


def play(kills, seed, folder):
    """Gives the tally so far after each home."""

    def kill_in_home(number):
        episode = Episode(folder / str(number), seed + number)
        episode.play(min(_KILLS_A_HOME, kills - number * _KILLS_A_HOME))
        return episode

    tally, pool = Counter(), ThreadPoolExecutor(_HOMES_AT_ONCE)
    try:
        for episode in pool.map(kill_in_home, range(-(-kills // _KILLS_A_HOME))):
            episode.check()  # A process has one session at a time.
            yield (tally := tally + episode.tally)
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    kills, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory(prefix="kills-") as name:
        for tally in play(kills, seed, Path(name)):
            print(", ".join(f"{what}: {number}" for what, number in sorted(tally.items())), flush=True)
