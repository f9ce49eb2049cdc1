"""The optimality tests again, on each of the CPU's other instruction sets."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import widemargin


@pytest.mark.parametrize("name", widemargin.instruction_sets())
def test_optimality_on(name):
    def python(*arguments):
        environment = {**os.environ, "WIDEMARGIN_SIMD": name}
        return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)

    assert python("-c", "import widemargin; print(widemargin.instruction_set())").stdout.strip() == name
    if name != widemargin.instruction_set():
        result = python("-m", "pytest", "-q", "-x", *Path(__file__).parent.glob("test_*_optimality.py"))
        assert result.returncode == 0, result.stdout
