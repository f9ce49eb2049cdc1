"""Fresh interpreters, and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

MEGABYTES = """
import re
def megabytes(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
"""
"""Code that reads a line of the process's status, such as VmRSS."""


def python(code, **environment):
    """The words that the code prints. It must succeed."""
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=280)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr
    return result.stdout.split()


@contextmanager
def interrupted(after):
    """Expects Ctrl-C to end the block. The timer's thread can only run if the block releases the GIL."""
    # A job that a shell starts in the background inherits a handler that ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)
