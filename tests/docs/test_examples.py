"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from eks_components import parse_spec
from eks_components.testing import plan, plan_project, plan_spec
from tests.support.repository import ROOT, examples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The examples of the other pages are run by the tests of their subjects.
WITH_PROGRAMS = ["docs/applications.md", "README.md", "docs/library.md"]
WITH_SPECS = ["docs/applications.md", "docs/recipes.md", "docs/library.md", "docs/changing.md"]


def blocks(pages, language):
    return [
        pytest.param(code, id=f"{page}:{number}")
        for page in pages
        for number, code in enumerate(examples(page, language))
    ]


@pytest.fixture(scope="module")
def stacks():
    return {"organization/eks-components/prod": plan_project(ROOT, stack="prod").outputs}


@pytest.mark.parametrize("code", blocks(WITH_PROGRAMS, "python"))
def test_a_program_builds_nodes(code, stacks):
    result = plan(lambda: exec(code, {}), stacks=stacks)
    assert [r for r in result.resources if r.type.endswith("NodeGroup")]


@pytest.mark.parametrize("code", blocks(WITH_SPECS, "yaml"))
def test_a_spec_plans(code):
    assert plan_spec(parse_spec(f'name_prefix: shop\nversion: "1.35"\n{code}')).one("eks.Cluster")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
