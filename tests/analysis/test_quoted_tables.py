from pathlib import Path
from types import SimpleNamespace

import pytest

from pipeline.analysis.quoted_tables import QuotedTables
from pipeline.analysis.report import write_report
from pipeline.analysis.tables.table import Table
from tests.analysis.support import project_with
from tests.records import fake_record, first

pytestmark = pytest.mark.usefixtures("in_tmp")

SMALL = SimpleNamespace(project=SimpleNamespace(profile="small"))
MARK = "<!-- report {profile: small, table: own, columns: [Model, F1]} -->"
END = "<!-- end of report -->"
GRID = "| Model   |   F1 |\n|:--------|-----:|\n| a\\|b    | 2.00 |"


def refreshed(content):
    page = Path("README.md")
    page.write_bytes(content.encode(errors="surrogateescape"))
    table = Table("Own", ["Model", "EM", "F1"], [["a|b", 1.0, 2.0]], ["A note."])
    QuotedTables(SMALL, {"own": table}).refresh_pages()
    return page.read_bytes().decode(errors="surrogateescape")


@pytest.mark.parametrize(("rows", "kept"), [(1, "a"), (2, "ab"), (9, "abc")])
def test_a_mark_can_keep_only_the_first_rows(rows, kept):
    page = Path("README.md")
    page.write_text(f"<!-- report {{profile: small, table: own, rows: {rows}}} -->\n{END}")
    table = Table("Own", ["Model"], [["a"], ["b"], ["c"]])
    QuotedTables(SMALL, {"own": table}).refresh_pages()
    assert [line[2] for line in page.read_text().splitlines()[4:-2]] == list(kept)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "Caf\udce9\n\n"])
@pytest.mark.parametrize("old", ["", "\n| old |\n\n- An old note.\n"])
def test_only_the_block_changes(newline, start, old):
    before = f"{start}{MARK}\n{old}{END}\nAfter\n".replace("\n", newline)
    after = f"{start}{MARK}\n\n{GRID}\n\n{END}\nAfter\n".replace("\n", newline)
    assert refreshed(before) == after == refreshed(after)


@pytest.mark.parametrize(
    "page", [f"```markdown\n{MARK}\n{END}\n```\n", f"{MARK.replace('small', 'demo')}\n{END}\n"]
)
def test_examples_and_other_profiles_are_left_alone(page, capsys):
    assert refreshed(page) == page and not capsys.readouterr().err


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (f"{MARK}\nMy own words.\n{END}", "followed by its table"),
        (f"{MARK.replace('own', 'onw')}\n| old |\n{END}", "Did you mean 'own'?"),
        (f"{MARK.replace('F1', 'F2')}\n{END}", "unknown column 'F2'"),
        (f"{MARK.replace(']', '')}\n{END}", "should hold YAML"),
        (f"<!-- report {{profile: small}} -->\n{END}", "needs one of `table`"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(block, message, capsys):
    assert refreshed(f"Title\n{block}\n") == f"Title\n{block}\n"
    warning = capsys.readouterr().err
    assert "README.md, line 2" in warning and message in warning


def test_report_fills_the_docs(no_figures):
    project = project_with({"models": ["simple_ne", "best"]})
    fake_record(project, "simple_ne", first(3))
    fake_record(project, "best", first(5))
    page = Path("docs/results.md")
    page.parent.mkdir()
    marks = ["overview: [own]", "table: analysis/own-differences, notes: true"]
    marks.append("pairs: [[best, simple_ne]]")
    page.write_text("".join(f"<!-- report {{profile: small, {own}}} -->\n{END}\n" for own in marks))
    write_report(project, docs=True)
    written = " ".join(page.read_text().split())
    assert "| Best | 50.00 | 57.50 | no ablation | – |" in written
    assert "| Best | +17.50 [" in written and "- An interval covers passages only" in written
    assert "| simple_ne minus best | −17.50 [" in written
    assert not Path("README.md").exists()
