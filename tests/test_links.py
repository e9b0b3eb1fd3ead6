"""Every link within the README and the manual leads somewhere, as does every mention of a page."""

import re

import pytest

from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FOLDERS_OF_CODE = ("cnaqanet", "pipeline", "scripts", "stages")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert links
    assert not [link for link in links if not leads_somewhere(page, link)]


def test_the_readme_links_to_every_page():
    readme = prose(ROOT / "README.md")
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / "params.yaml", *ROOT.glob("examples/*.ipynb")]
    files += [file for folder in FOLDERS_OF_CODE for file in (ROOT / folder).rglob("*.py")]
    text = "".join(file.read_text("utf-8") for file in files)
    named = set(re.findall(r"docs/[\w-]+\.md", text))
    assert named
    assert not [page for page in named if not (ROOT / page).exists()]
