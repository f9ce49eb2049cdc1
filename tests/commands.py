"""Runs the commands in this process, and makes files for them."""

import ctypes
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from widemargin._widemargin.text import run_command


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command line in an empty folder. It must succeed, or else with `fails`, fail and say so."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        name, *arguments = line.split()
        capfd.readouterr()
        outcome = Outcome(run_command(name, arguments), *capfd.readouterr())
        assert outcome.status == int(fails), outcome.err
        assert not fails or outcome.err.splitlines()[0].startswith(f"{name}: ")
        return outcome

    return run


@pytest.fixture(scope="module")
def _serial_libsvm():
    """LIBSVM's threads spin while they wait, which takes seconds on a busy machine."""
    with threadpool_limits(1, user_api="openmp"):
        yield


@pytest.fixture
def _seeded_c_library():
    """The real libraries shuffle with C's rand()."""
    ctypes.CDLL(None if os.name == "posix" else "ucrtbase").srand(1)


def as_text(X, y, first=1):
    """Rows in svmlight format, written without the code under test."""
    entries = ([f"{index}:{value!r}" for index, value in enumerate(row, first) if value] for row in X.tolist())
    return "".join(" ".join([repr(label), *row]) + "\n" for label, row in zip(y.tolist(), entries, strict=True))


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def problem(labels, rows=90, seed=0):
    """Sparse rows, whose labels first appear in the given order; without labels, with real targets."""
    random = np.random.RandomState(seed)
    X = np.round(random.randn(rows, 5) * (random.rand(rows, 5) < 0.8), 3)
    if not labels:
        return X, np.round(X[:, 0] - X[:, 1] ** 2 + 3 + 0.3 * random.randn(rows), 3)
    classes = np.arange(rows) % len(labels)
    X[np.arange(rows), classes] += 1.5
    return X, np.array(labels)[classes]
