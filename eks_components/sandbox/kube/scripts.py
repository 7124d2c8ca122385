"""Find the commands in a shell or PowerShell script, without running it.

Quotes, comments, here-documents and plain variables are understood. Control flow is not: every
command counts as run, and a command substitution gives its own text.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass


class ScriptError(ValueError):
    """The interpreter would stop at a syntax error."""


@dataclass(frozen=True)
class Dialect:
    token: re.Pattern[str]
    in_double_quotes: re.Pattern[str]
    assignment: Callable[[list[str], list[str]], tuple[str, str] | None]
    variable_key: Callable[[str], str]


def _shell_assignment(source: list[str], words: list[str]) -> tuple[str, str] | None:
    if words[0] in ("export", "readonly", "local"):
        source, words = source[1:], words[1:]
    if len(words) == 1 and re.match(r"\w+=", source[0]):
        name, _, value = words[0].partition("=")
        return name, value
    return None


def _powershell_assignment(source: list[str], words: list[str]) -> tuple[str, str] | None:
    target = re.fullmatch(r"(?:\[\w+\])?\$([\w:]+)", source[0])
    return (target[1], words[2]) if target and len(words) == 3 and words[1] == "=" else None


_VARIABLE = r"\$\{(?P<braced>[\w:]+)\}|\$(?P<name>(?:env:)?\w+)"
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)"

SHELL = Dialect(
    token=re.compile(
        rf"""(?P<skip>\\\n|(?<![^\s;&|])\#[^\n]*)
        |(?P<end><<-?[ ]*['"\\]?(?P<marker>[\w-]+)['"]?.*?\n\t*(?P=marker)$|[\n;&|])
        |(?P<space>[ \t]+)
        |'(?P<single>[^']*)'
        |"(?P<double>(?:{_SUBSTITUTION}|[^"\\]|\\.)*+)"
        |\\(?P<escaped>.)|{_VARIABLE}
        |(?P<plain>{_SUBSTITUTION}|[^\s'"\\;&|$<]+|[^'"])""",
        re.VERBOSE | re.DOTALL | re.MULTILINE,
    ),
    in_double_quotes=re.compile(rf'\\(?P<escaped>["\\$`])|\\\n|{_VARIABLE}'),
    assignment=_shell_assignment,
    variable_key=str,
)
POWERSHELL = Dialect(
    token=re.compile(
        rf"""(?P<skip>`\r?\n|<\#.*?\#>|(?<![^\s;])\#[^\n]*)
        |(?P<end>@(?P<marker>['"])\r?\n.*?\n(?P=marker)@|[\n;|])
        |(?P<space>[ \t\r]+)
        |'(?P<single>(?:[^']|'')*+)'
        |"(?P<double>(?:[^"`]|`.|"")*+)"
        |`(?P<escaped>.)|{_VARIABLE}
        |(?P<plain>[^\s'"`;|$]+|[^'"])""",
        re.VERBOSE | re.DOTALL,
    ),
    in_double_quotes=re.compile(rf'[`"](?P<escaped>.)|{_VARIABLE}', re.DOTALL),
    assignment=_powershell_assignment,
    variable_key=str.lower,
)


def commands(script: str, dialect: Dialect) -> Iterator[list[str]]:
    """Each command's words, with quotes removed and variables filled in."""
    variables: dict[str, str] = {}
    for statement in _statements(script, dialect):
        source = ["".join(token[0] for token in word) for word in statement]
        words = ["".join(_text(token, dialect, variables) for token in word) for word in statement]
        if assignment := dialect.assignment(source, words):
            variables[dialect.variable_key(assignment[0])] = assignment[1]
        else:
            yield words


def _statements(script: str, dialect: Dialect) -> Iterator[list[list[re.Match[str]]]]:
    script, position = script + "\n", 0
    words: list[list[re.Match[str]]] = [[]]
    while position < len(script):
        token = dialect.token.match(script, position)
        if token is None:
            raise ScriptError(f"a quote on line {script.count(chr(10), 0, position) + 1} is never closed")
        position = token.end()
        if token["end"]:
            if any(words):
                yield [word for word in words if word]
            words = [[]]
        elif token["space"]:
            words.append([])
        elif not token["skip"]:
            words[-1].append(token)


def _text(token: re.Match[str], dialect: Dialect, variables: dict[str, str]) -> str:
    parts = token.groupdict()
    if parts.get("single") is not None:
        return token["single"].replace("''", "'")
    if parts.get("double") is not None:
        return dialect.in_double_quotes.sub(lambda part: _text(part, dialect, variables), token["double"])
    if name := parts["braced"] or parts["name"]:
        return variables.get(dialect.variable_key(name), "")
    return parts["escaped"] or parts.get("plain") or ""
