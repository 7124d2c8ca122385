"""The report for a pull request, as a Markdown parser reads it."""

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from eks_components.facts import tokens
from eks_components.rehearsal import Change, Report, Step, Violation, markdown
from eks_components.sandbox import Operation
from eks_components.spec.unjudged import Unjudged

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BUILT = Step("old.yaml", "ok", operations=[Operation("create", tokens.CLUSTER, "cluster", "urn")])
DESTROYED = Step("destroy", "ok")
PIECES = [
    "`",
    "```",
    "|",
    "\\",
    "*",
    "_",
    "~~",
    "<b>",
    "[a](b)",
    "![",
    "#1",
    "@team",
    "&amp;",
    "a",
    " ",
    "\n",
]


def with_name(name):
    change = Change("replaces", f"node group {name}", f"a {name}", (f"x: {name}",), (f"{name} may sign in",))
    step = Step(
        f"x{name}",
        "failed",
        errors=[name],
        warnings=[name],
        changes=[change],
        violations=[Violation("step", "access", name)],
        not_judged=[Unjudged(name, name)],
    )
    return markdown.report(Report([BUILT, step], DESTROYED, [name], []))


def structure(document):
    """All but the text and the code spans."""
    parts = [each for token in PARSER.parse(document) for each in (token, *(token.children or ()))]
    return [part.type for part in parts if part.type not in ("text", "code_inline")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
@example("https://example.com/a www.example.com :tada: $x$")
def test_no_name_becomes_markup_a_link_or_a_mention(name):
    document = with_name(name)
    assert structure(document) == structure(with_name("web"))
    inline = [each for token in PARSER.parse(document) for each in token.children or ()]
    prose = "".join(each.content for each in inline if each.type == "text")
    assert not any(sign in prose for sign in ("@", "#", "://", "www.", ":tada:", "$"))
    assert " ".join(f"node group {name}".split()) in "".join(each.content for each in inline)


def test_the_verdict_comes_first_and_the_starting_point_takes_one_line():
    change = Change("rolls", "node group web", "2 nodes", ("version: 1.33 -> 1.34",))
    report = Report([BUILT, Step("prod.yaml", "ok", changes=[change], minutes=17)], DESTROYED, [], [])
    assert markdown.report(report).split("\n\n") == [
        "## Rehearsal passed",
        "**No findings.**",
        "It starts from `old.yaml`.",
        "### `prod.yaml`: ok",
        "| Change | What | Because of |\n| --- | --- | --- |\n"
        "| **rolls** | node group web (2 nodes) | `version: 1.33 -> 1.34` |",
        "Estimated time on AWS: about 17 minutes, from typical durations.",
    ]
    assert with_name("web").startswith("## Rehearsal failed\n\n**Found: 1 failed step, 1 violation, ")


def test_a_long_list_is_cut_and_says_so():
    document = markdown.report(Report([], DESTROYED, [f"role {n}" for n in range(1000)], []))
    assert document.count("- Left over") == markdown.MOST_ROWS
    assert document.endswith("And 960 more, which the text form lists.")
