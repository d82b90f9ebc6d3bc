import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import doe

HOSTILE = "<script>alert(1)</script> $x$ `y` \"z\" '''"
OWN_TAGS = "html|head|meta|title|style|body|nav|a|main|section|h[123]|p|div|[uo]l|li|b|pre|img|table|thead|tbody|t[rhd]"
OWN_TAGS += "|header|span|d[ltd]|details|summary|figure|figcaption"


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        source = Path(path).read_text(encoding="utf-8")
        self.sections = re.findall("<h2>.*?</span>(.*?)</h2>", source)
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def small(planted, folder):
    planted(lambda a: len(a), a=["x", "yy"]).to_csv("small.csv", index=False)
    return "small.csv"


def test_a_page_has_findings_first_and_needs_no_other_file(counted, folder):
    runs = counted.assign(run_status=["failed", *["ok"] * 31], run_note=["exit 3", *[""] * 31])
    page = Parsed(doe.write_report(runs, "out/report.html"))
    assert page.sections[0] == "Each effect"
    assert {"Which metrics to keep", "Why each effect arises", "Where the time goes", "Failures", "Methods"} <= set(
        page.sections
    )
    assert "exit 3" in page.text
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert "url(" not in page.text


def test_sections_that_the_data_have_nothing_for_are_left_out(small, cli):
    assert cli.json("report", small)["report"] == "report.html"
    assert Parsed("report.html").sections == [
        "Each effect",
        "Best settings",
        "The mean at each level",
        "Analysis of variance",
        "Checks of the fit",
        "What was run",
        "Methods",
    ]


@pytest.mark.parametrize("status", ["failed", "timeout"])
def test_an_experiment_in_which_nothing_finished_still_has_a_report(folder, status):
    runs = pd.DataFrame({"a": [*"xxyy"], "run_status": status, "wall_s": [1, 1.01, 1.02, 1.03]})
    assert "Failures" in Parsed(doe.write_report(runs)).sections


def test_names_are_text_in_the_page(planted, folder):
    table = planted(lambda **levels: len(levels[HOSTILE]), **{HOSTILE: ["</td><iframe>", "&amp;"]})
    page = Parsed(doe.write_report(table))
    assert all(re.fullmatch(OWN_TAGS, tag) for tag in page.tags)
    assert f"{HOSTILE} = </td><iframe> is" in page.text
    assert "&amp;" in page.text


def test_a_notebook_moved_beside_its_table_runs_again_to_the_same_results(planted, folder):
    table = planted(lambda a: len(a), response=HOSTILE, a=["x", "yy"]).assign(wall_s=lambda runs: runs[HOSTILE] ** 2)
    table.to_csv("it's.csv", index=False)
    written = doe.write_report("it's.csv", "reports/one.ipynb", response=[HOSTILE, "wall_s"], baseline="a=x")
    stored, again = nbformat.read(written, 4), nbformat.read(written, 4)
    nbformat.validate(stored)
    Path("other/machine").mkdir(parents=True)
    shutil.move("it's.csv", "other/machine")
    NotebookClient(again, resources={"metadata": {"path": "other/machine"}}).execute()

    def results(notebook):
        outputs = [output.data for cell in notebook.cells for output in cell.get("outputs", [])]
        return [data.get("text/html") or "image/png" in data for data in outputs]

    assert results(again) == results(stored)
    assert results(stored).count(True) >= 3
    assert not [cell for cell in stored.cells if cell.cell_type == "markdown" and "script" in cell.source]
    assert all(cell.source.count("\n") == 0 for cell in stored.cells[2:] if cell.cell_type == "code")


def test_a_data_frame_is_saved_beside_its_notebook(planted, folder):
    notebook = nbformat.read(doe.write_report(planted(lambda a: len(a), a=["x", "yy"]), "r.ipynb"), 4)
    assert "doe.analyze('r.table1.csv'" in notebook.cells[1].source
    assert len(pd.read_csv("r.table1.csv")) == 8


def test_an_old_report_is_replaced_but_a_users_work_is_not(small, write):
    path = doe.write_report(small, doe.write_report(small, "r.ipynb"))
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("mine = 1"))
    nbformat.write(notebook, path)
    for precious in (path, write("index.html", "<p>mine</p>")):
        with pytest.raises(doe.InputError, match="Choose another name"):
            doe.write_report(small, precious)
        assert "mine" in precious.read_text(encoding="utf-8")


def test_another_kind_of_file_is_refused(small):
    with pytest.raises(doe.InputError, match=r"\.html, \.ipynb"):
        doe.write_report(small, small)


def test_groups_are_drawn_side_by_side(planted, folder):
    table = planted(lambda a, app: len(a), a=["x", "yy"], app="pq")
    notebook = nbformat.read(doe.write_report(table, "r.ipynb", by="app"), 4)
    assert {"plot.groups(findings)", "show.groups(findings)"} <= {cell.source for cell in notebook.cells}


def test_trials_and_predictions_have_reports_of_their_own(planted, cli):
    table = planted(lambda n: n**2, 1, n=[1, 2, 4, 8, 16, 32])[["n", "wall_s"]]
    table.to_csv("all.csv", index=False)
    Path("query.csv").write_text("n\n64\n")
    roles = ("--factors", "n", "--response", "wall_s")
    cli("tune", "--replay", "all.csv", *roles, "--budget", 5, "--strategy", "random", "-o", "trials.csv")
    cli("predict", "all.csv", *roles, "--at", "query.csv", "-o", "predicted.csv")
    for name, section in {"trials": "## Convergence", "predicted": "## Held out"}.items():
        cells = nbformat.read(doe.write_report(f"{name}.csv", f"{name}.ipynb"), 4).cells
        assert any(cell.source.startswith(section) for cell in cells)
        exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})
