"""The engine's errors and warnings, less its own framing."""

import re

from eks_components.sandbox import Result

_FRAMING = re.compile(
    r"^(error: )?(pulumi-python:dynamic/eks-components:\w+ resource '.*?' has a problem: )?", re.MULTILINE
)
_LIST_OF_ONE = re.compile(r"1 error occurred:\s+\* ")
_NOTICE = re.compile(r"(?:<\{%.*?%\}>)*warning: ([^<\n]*)")  # Between the engine's colour marks.
_SAYS_NOTHING = re.compile(
    r"(preview|update) failed|an unhandled error occurred: [Pp]rogram exited with non-zero exit code: \d+"
)


def errors(result: Result) -> list[str]:
    if result.ok:
        return []
    found = [_FRAMING.sub("", _LIST_OF_ONE.sub("", error)).strip() for error in result.errors]
    telling = [error for error in found if error and not _SAYS_NOTHING.fullmatch(error)]
    return list(dict.fromkeys(telling)) or [result.output.strip()]


def warnings(result: Result) -> list[str]:
    """A guard can only print its notice, which the engine then passes on as plain output."""
    printed = [event["diagnosticEvent"]["message"] for event in result.events if "diagnosticEvent" in event]
    notices = [match[1] for text in printed if (match := _NOTICE.match(text))]
    return list(dict.fromkeys([*result.warnings, *notices]))
