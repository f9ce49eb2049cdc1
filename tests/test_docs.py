"""The manual's snippets run, and what it points to exists."""

import os
import re
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import widemargin

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))

# These install, compile or benchmark, or else run in test_examples.py. Only the names in them are checked here.
NOT_RUN = ("pip ", "cargo ", "maturin ", "python benches/", "python examples/")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def snippets(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def links(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The headings' anchors, as GitHub makes them."""
    parsed = tokens(page)
    headings = (parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_shell(code):
    """Runs the lines with this environment's commands. `make`, which would run this test again, only plans its work."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for line in code.splitlines():
        if line.startswith("make "):
            subprocess.run(line.replace("make", "make --dry-run", 1), shell=True, check=True, cwd=ROOT)
        elif not line.startswith(NOT_RUN):
            subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


def without_spacing(code):
    return " ".join(code.split())


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=name_of)
def test_snippets_run_in_order(page, tmp_path, monkeypatch, capfd):
    """A comment "# prints: TEXT" promises that text. Rust is quoted from source that Cargo compiles."""
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in snippets(page):
        assert language in {"python", "sh", "rust", "text"}
        if language == "python":
            exec(compile(code, name_of(page), "exec"), names)
        elif language == "sh":
            run_shell(code)
        elif language == "rust":
            sources = (without_spacing(source.read_text("utf-8")) for source in ROOT.glob("rust/**/*.rs"))
            assert any(without_spacing(code) in source for source in sources), code
        printed = capfd.readouterr().out
        for promise in re.findall(r"# prints: (.+)", code):
            assert promise in printed


@pytest.mark.parametrize("page", [page for page in PAGES if links(page)], ids=name_of)
def test_links_resolve(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_files_extras_and_groups_that_pages_name_exist():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    paths = re.findall(r"(?<=[` ])(?:benches|docs|examples|python|rust|tests|tools|\.github)/[\w/.-]*\w", text)
    paths += [f"rust/core/examples/{name}.rs" for name in re.findall(r"--example (\w+)", text)]
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert set(re.findall(r'pip install "\.\[(\w+)\]"', text)) == PROJECT["project"]["optional-dependencies"].keys()
    assert set(re.findall(r"pip install --group (\w+)", text)) <= PROJECT["dependency-groups"].keys()


def test_the_readme_lists_every_page():
    assert {name_of(page) for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_every_estimator_has_a_place_in_the_guide_to_choosing():
    estimators = {name for name in widemargin.__all__ if isinstance(getattr(widemargin, name), type)}
    assert estimators - set(re.findall(r"`(\w+)", (ROOT / "docs/choosing.md").read_text("utf-8"))) == set()
