"""Reports as GitHub's Markdown, for a pull request.

A word that could be markup, a link or a mention goes into a code span, where GitHub reads none of them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from eks_components.rehearsal.nouns import counted
from eks_components.rehearsal.report import Change, Report, Step

MOST_ROWS = 40  # Of one table or list. GitHub refuses a comment of over 65,536 characters.
_LONGEST_BLOCK = 3000

_PLAIN_WORD = re.compile(r"\(?[^\W_]+([-/'][^\W_]+)*[),.:;]*|->")


def code(value: str) -> str:
    """On one line."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(value.split()))
    fence, pad = _fence(shown, 1), " " * ("`" in shown)
    return f"{fence}{pad}{shown}{pad}{fence}" if shown else ""


def text(value: str) -> str:
    """A sentence that may hold a user's names, on one line."""
    runs = groupby(value.split(), key=lambda word: bool(_PLAIN_WORD.fullmatch(word)))
    return " ".join(" ".join(words) if is_plain else code(" ".join(words)) for is_plain, words in runs)


def block(value: str) -> str:
    """Lines that are shown as they are."""
    value = value if len(value) <= _LONGEST_BLOCK else f"{value[:_LONGEST_BLOCK]}\n[cut]"
    return f"{_fence(value, 3)}text\n{value}\n{_fence(value, 3)}"


def _fence(value: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", value))])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already: pass a user's words through `text` or `code`."""
    rows = list(rows)
    shown = [header, ["---"] * len(header), *rows[:MOST_ROWS]]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in shown]
    return "\n".join(lines) + _rest(len(rows))


def bullets(items: Iterable[str]) -> str:
    """The items are plain sentences."""
    items = list(items)
    return "\n".join(f"- {text(item)}" for item in items[:MOST_ROWS]) + _rest(len(items))


def _rest(count: int) -> str:
    return f"\n\nAnd {count - MOST_ROWS} more, which the text form lists." if count > MOST_ROWS else ""


def changes_table(changes: Iterable[Change]) -> str:
    """A row for each change, and one for each of its particulars."""
    rows = []
    for change in changes:
        what = f"{change.subject} ({change.detail})" if change.detail else change.subject
        rows.append([f"**{change.verb}**", text(what), ", ".join(map(code, change.causes))])
        rows += [["", text(line), ""] for line in change.particulars]
    return table(["Change", "What", "Because of"], rows)


def report(report: Report) -> str:
    """The verdict comes first. A step that only builds the starting point gets one line."""
    parts = [f"## Rehearsal {'passed' if report.clean else 'failed'}", f"**{report.summary}**"]
    if down := {w.title for step in report.steps for w in step.workloads if w.verdict == "interrupted"}:
        parts[-1] += f" {counted(len(down), 'workload')} would be interrupted."
    for step in report.steps:
        if step is report.steps[0] and len(report.steps) > 1 and step.builds_the_cluster and step.clean:
            parts.append(f"It starts from {code(step.spec)}.")
        else:
            parts.append(step_markdown(step))
    ending = [
        *(
            f"Violation: {violation.message}"
            for violation in (report.destroy.violations if report.destroy else ())
        ),
        *(f"Left over: {item}" for item in report.leftovers),
    ]
    if ending and report.destroy:
        parts += [f"### The destroy: {report.destroy.result}", bullets(ending)]
    if unjudged := [f"Not judged: {e.setting}: {e.reason}" for step in report.steps for e in step.not_judged]:
        parts += ["### What was not judged", bullets(unjudged)]
    return "\n\n".join(parts)


def step_markdown(step: Step) -> str:
    return "\n\n".join(_parts(step))


def _parts(step: Step) -> Iterator[str]:
    yield f"### {code(step.spec)}: {step.result}"
    if step.errors:
        yield block("\n".join(step.errors))
    if step.violations:
        yield bullets(f"Violation: {violation.message}" for violation in step.violations)
    if step.changes:
        yield changes_table(step.changes)
    elif step.result == "ok":
        yield "It changes nothing."
    if notable := [each for each in step.workloads if each.is_notable]:
        rows = ([f"**{each.verdict}**", code(each.title), text(each.message)] for each in notable)
        yield table(["Verdict", "Workload", "Cause and fix"], rows)
    if step.others:
        yield f"{step.others} stayed up."
    if step.warnings:
        yield bullets(f"Warning: {warning}" for warning in step.warnings)
    if step.result == "ok" and step.minutes:
        yield f"Estimated time on AWS: about {counted(step.minutes, 'minute')}, from typical durations."
