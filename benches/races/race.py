"""Runs a race: each entrant in a process of its own, so that a slow one can be stopped and its memory is its own."""

import importlib.util
import multiprocessing
import os
import resource
import signal
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from races.data import FORMS, Data

OURS = "widemargin"
PATIENCE = 0.06
"""A step is repeated for this many seconds, and at least twice if it takes under `LONG`."""
LONG = 0.5
LIMIT = 120.0


class Step(NamedTuple):
    """One thing to time. If an entrant yields a name again, the last one counts."""

    name: str
    work: Callable[[], Any]
    score: Callable[[], float] | None = None


Entrant = Callable[[Data], Iterator[Step]]
"""What it does between its steps is not timed. It starts in an empty folder."""


@dataclass
class Race:
    name: str
    rows: int
    """The usual size."""
    ours: Entrant
    peers: dict[str, Entrant] = field(default_factory=dict)
    """Other libraries that do the same job."""
    baselines: dict[str, Entrant] = field(default_factory=dict)
    """The nearest simpler job, for the steps that no peer takes."""
    forms: tuple[str, ...] = FORMS


def installed(package: str, entrants: dict[str, Entrant]) -> dict[str, Entrant]:
    return entrants if importlib.util.find_spec(package) else {}


def _best_time(work: Callable[[], Any], limit: float) -> float:
    times: list[float] = []
    while sum(times) < PATIENCE or (len(times) < 2 and times[0] < LONG):
        signal.setitimer(signal.ITIMER_REAL, limit)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times)


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _take_steps(entrant: Entrant, data: Data, limits: dict[str, float] | None, folder: str, pipe: Connection) -> None:
    os.setpgrp()
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if limits is not None:
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"
    at_start = _peak_mb()
    for step in entrant(data):
        if limits is not None and step.name not in limits:
            continue
        limit = LIMIT if limits is None else limits[step.name]
        # The alarm ends this process, and then this record stands.
        pipe.send((step.name, {"seconds": limit, "stopped": True}))
        record = {"seconds": _best_time(step.work, limit), "megabytes": round(_peak_mb() - at_start)}
        pipe.send((step.name, record | ({"score": round(step.score(), 4)} if step.score else {})))


def _enter(entrant: Entrant, data: Data, limits: dict[str, float] | None) -> dict[str, dict[str, Any]]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        arguments = (entrant, data, limits, folder, sender)
        process = multiprocessing.get_context("fork").Process(target=_take_steps, args=arguments)
        process.start()
        sender.close()
        records = {}
        try:
            with suppress(EOFError):
                while receiver.poll(LIMIT + 1):
                    records.update([receiver.recv()])
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.join()
    # An entrant that failed, and was not stopped, has no time.
    is_timed_out = process.exitcode == -signal.SIGALRM
    return {name: record for name, record in records.items() if is_timed_out or "stopped" not in record}


def _rivals_limit(ours: float) -> float:
    """Some would need hours, so a rival is stopped once it has clearly lost. Its time is then a lower bound."""
    return 0.3 + 4 * ours


def run(race: Race, data: Data, alone: bool) -> Iterator[dict[str, Any]]:
    """A record for each step of each entrant, ours first."""
    ours = _enter(race.ours, data, None)
    if not ours:
        raise RuntimeError(f"{race.name} failed")
    yield from ({"step": step, "library": OURS, "role": "ours", **record} for step, record in ours.items())
    limits = {step: _rivals_limit(record["seconds"]) for step, record in ours.items()}
    for role, rivals in [] if alone else [("peer", race.peers), ("baseline", race.baselines)]:
        for library, entrant in rivals.items():
            for step, record in _enter(entrant, data, limits).items():
                yield {"step": step, "library": library, "role": role, **record}
