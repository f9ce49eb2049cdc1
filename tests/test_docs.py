"""Every Python snippet in the manual, and the demo, runs."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(snippet, names)
    assert names.keys() > {"__builtins__"}


def test_the_demo_matches_scikit_learns_accuracy(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"))
    theirs, ours = (line.split()[1] for line in capsys.readouterr().out.splitlines()[-2:])
    assert ours == theirs
