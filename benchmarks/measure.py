"""CPU time, wall time and peak memory of commands."""

import ctypes
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
_SAMPLE_SECONDS = 0.25
MB = 1e6


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    memory: float  # In MB.

    def then(self, other: "Cost") -> "Cost":
        """One job after the other."""
        return Cost(self.cpu + other.cpu, self.wall + other.wall, max(self.memory, other.memory))

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __truediv__(self, other: "Cost") -> "Cost":
        return Cost(*(a / b for a, b in zip(astuple(self), astuple(other), strict=True)))


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def medians(jobs: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """The jobs take turns, so that a change in the machine's load meets them all."""
    runs = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    return {name: median(run[name] for run in runs) for name in jobs}


def process(argv: Sequence[str | Path], expect: int = 0) -> Cost:
    """A command that starts no others, by the kernel's own account."""
    # As on a user's machine, where Python keeps the bytecode of what it imports.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != expect:
            errors.seek(0)
            sys.exit(f"{argv} exited with {child.returncode}:\n{errors.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * _MAXRSS_BYTES / MB)


def inline(work: Callable[[], object]) -> Cost:
    """What this process spends on `work`. Memory is how far its peak rises."""

    def so_far() -> Cost:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / MB
        return Cost(time.process_time(), time.perf_counter(), peak)

    before = so_far()
    work()
    return so_far() - before


def tree(work: Callable[[], object], apart: Collection[psutil.Process] = ()) -> Cost:
    """All that this process's descendants spend during `work`, a sandbox's servers included.

    The processes in `apart`, with their own descendants, are left out of CPU and memory.
    """
    if sys.platform == "linux":  # Else the time of a process that outlives its parent is lost.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with _sampling(apart) as samples:
        cpu, start = _cpu_of_descendants(apart), time.perf_counter()
        work()
        wall = time.perf_counter() - start
    return Cost(_cpu_of_descendants(apart) - cpu, wall, max(samples, default=0) / MB)


def _cpu_of_descendants(apart: Collection[psutil.Process]) -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = _sum_over_descendants(lambda each: sum(each.cpu_times()[:4]), apart)
    return ended.ru_utime + ended.ru_stime + running


def _sum_over_descendants(
    amount: Callable[[psutil.Process], float], apart: Collection[psutil.Process]
) -> float:
    counted = set(psutil.Process().children(recursive=True))
    for root in apart:
        counted -= {root, *root.children(recursive=True)}
    total = 0.0
    for each in counted:
        with suppress(psutil.Error):
            total += amount(each)
    return total


@contextmanager
def _sampling(apart: Collection[psutil.Process]) -> Iterator[list[float]]:
    samples: list[float] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(_sum_over_descendants(lambda each: each.memory_info().rss, apart))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
