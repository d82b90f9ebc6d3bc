"""The manual's examples run, and give the exit statuses and the lines that it shows.

A page's blocks are taken in order, in one empty folder:

- One with a file name after its language is written to that file.
- `sh` and `python` blocks are run, and must exit with 0 unless they end in `# exit status N`. `bash` is not run.
- A `text` block right after one is its output. Each line must be printed, in that order, and `...` stands for any text.
- Timings vary. `<!-- varies: a | b -->` before such output names the phrases that must be both printed
  and shown, with `#` for any number.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
BLOCK = re.compile(
    r"^```(?P<language>\w+)(?: +(?P<file>\S+))?\n(?P<code>.*?)^```$"
    r"(?:\n\n(?:<!-- varies: (?P<phrases>[^\n]*) -->\n)?```text\n(?P<output>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
RUNNERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def text_of(page):
    return page.read_text(encoding="utf-8")


def has_examples(page):
    return any(block["language"] in RUNNERS and not block["file"] for block in BLOCK.finditer(text_of(page)))


def with_needs(page):
    needs = re.search(r"<!-- needs: (.*) -->", text_of(page))
    name = f"{page.parent.name}-{page.stem}" if page != README else page.stem
    return pytest.param(page, id=name, marks=pytest.mark.needs(*needs[1].split() if needs else ()))


def unwrapped(text):
    return " ".join(text.split())


def assert_has_phrases(text, phrases):
    for phrase in phrases.split(" | "):
        pattern = r"\d[\d.,]*".join(map(re.escape, phrase.split("#")))
        assert re.search(pattern, unwrapped(text)), f"{phrase!r} is not in:\n{text}"


def assert_has_lines(printed, shown):
    rest = unwrapped(printed)
    for piece in filter(None, map(unwrapped, re.split(r"\n|\.\.\.", shown))):
        _, found, rest = rest.partition(piece)
        assert found, f"{piece!r} is not in its place in:\n{printed}"


def run_example(block):
    code = block["code"]
    assert "||" not in code, "An example states its exit status, and does not hide it."
    stated = re.search(r"# exit status (\d+)\n$", code)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([*RUNNERS[block["language"]], code], capture_output=True, text=True, env=environment)
    printed = done.stdout + done.stderr
    assert done.returncode == (int(stated[1]) if stated else 0), f"{code}\n{printed}"
    if block["phrases"]:
        assert_has_phrases(block["output"], block["phrases"])
        assert_has_phrases(printed, block["phrases"])
    elif block["output"]:
        assert_has_lines(printed, block["output"])


@pytest.mark.parametrize("page", [with_needs(page) for page in PAGES if has_examples(page)])
def test_examples_do_what_the_page_shows(page, write):
    for block in BLOCK.finditer(text_of(page)):
        if block["file"]:
            write(block["file"], block["code"])
        elif block["language"] in RUNNERS:
            run_example(block)


def anchors(page):
    """The headings, as GitHub names them in links."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in [*PAGES, *ROOT.glob("experiments/*/README.md"), ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", FENCED.sub("", text_of(page))):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    assert not [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in text_of(README)]
