"""What counts as a change of code."""

import subprocess
import sys

import pytest

from pipeline.core.imports import Closures
from pipeline.core.source import read_source
from tests.support import ROOT

CODE = '''
class Layer(Base):
    """Scales."""

    def scale(self, values: list[int], *, by=1_000, name="") -> float:
        if not values:
            raise UserError(f"{name!r} has no values")
        self.label = f"{name:>{by}} of {values[1:]}" + "long text"
        return max(values, default=None) * by
'''


def digest(code):
    return read_source(code.encode(), "package").digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        return", "        # A comment.\n\n        return"),
        ('"""Scales."""', '"""Says\n    more."""'),
        ('    """Scales."""\n', ""),
        ('name=""', "name='',\n"),
        ("1_000", "1000"),
        ("not values:", "(\n  not values\n):"),
        ('"long text"', '("long " \n "text")'),
        ("has no values", "is empty, and should hold {by}"),
        ("\n", "\r\n"),
        ("\nclass", "\ufeffclass"),
    ],
)
def test_comments_docstrings_layout_and_messages_are_no_change(old, new):
    assert old in CODE and digest(CODE.replace(old, new)) == digest(CODE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1_000", "1_001"),
        ("1_000", "1_000.0"),
        ("None", "False"),
        ("* by", "/ by"),
        ("long text", "other text"),
        ("[1:]", "[:1]"),
        ("        self.label", "            self.label"),
        ("raise UserError", "UserError"),
        ("*, ", ""),
    ],
)
def test_any_other_edit_is_one(old, new):
    assert old in CODE and digest(CODE.replace(old, new)) != digest(CODE)


def test_a_digest_is_the_same_in_every_release_of_python():
    """Ray's workers check the digests, and records keep them."""
    assert digest(CODE) == "710c3043cf11"


@pytest.mark.slow
def test_reformatting_the_whole_project_changes_no_digest(tmp_path):
    paths = sorted((ROOT / "pipeline").rglob("*.py"))
    for index, path in enumerate(paths):
        (tmp_path / f"{index}.py").write_bytes(path.read_bytes())
    style = [
        "--line-length=50",
        "--config=format.quote-style='single'",
        "--config=format.indent-style='tab'",
    ]
    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "--no-cache", *style, tmp_path], check=True
    )
    pairs = [(path.read_text(), (tmp_path / f"{i}.py").read_text()) for i, path in enumerate(paths)]
    assert sum(before != after for before, after in pairs) > 100
    assert all(digest(before) == digest(after) for before, after in pairs)


def test_a_closure_has_inner_relative_and_outside_imports_and_the_files_that_they_name(tmp_path):
    files = {
        "a/__init__.py": "",
        "a/b.py": "def f():\n from . import c\n import mine, loose.helper, numpy, a.talk",
        "a/c.py": "open(HERE / 'words.txt'), open('a/more.txt'), HERE / 'forms', '..', 'd.py'",
        "a/d.py": "",
        "a/talk.py": "import a.d",
        "a/words.txt": "",
        "a/more.txt": "",
        "a/unnamed.txt": "",
        "a/forms/page.html": "",
        "mine.py": "'data', '/etc'",
        "data/huge.bin": "",
        "loose/helper.py": "def broken(",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = Closures(tmp_path).of(["a.b"], leaving_out=["a.talk"])
    assert files.keys() - found == {"a/d.py", "a/talk.py", "a/unnamed.txt", "data/huge.bin"}
    (tmp_path / "a/words.txt").write_text("# not a comment here")
    assert Closures(tmp_path).of(["a.b"])["a/words.txt"] != found["a/words.txt"]
