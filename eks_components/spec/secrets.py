"""The secret texts that a program's specs hold, and finding them again in what is made from those specs.

A spec holds them as plain text, so that every check runs and what is rendered is the same as for any
other text. They are known here, by value, to mark the inputs that hold one and to keep them out of errors.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pulumi.runtime import get_root_resource

from eks_components.errors import KeyPath, Problem
from eks_components.internals import kept_on

MASK = "[secret]"

_WORD = re.compile(r"[a-z0-9]+")
_ESCAPE = re.compile(r"\\(u[0-9a-f]{4}|x[0-9a-f]{2}|[a-z])|%[0-9a-f]{2}")
_TELLING = 8  # So many characters in a row are no coincidence.


@dataclass(frozen=True, eq=False)
class Secret:
    text: str = field(repr=False)
    setting: str
    source: Any = None  # The Output that it was taken out of. What holds the text has to wait for it.

    @cached_property
    def words(self) -> set[str]:
        """Quoting, escaping and folding change what is between these, but never them."""
        return set(_WORD.findall(self.text.lower()))


@dataclass
class Secrets:
    texts: list[Secret] = field(default_factory=list)
    settings: set[str] = field(default_factory=set)  # That hold one, or an Output that may yet be one.

    def add(self, value: Any, setting: str, source: Any = None) -> None:
        """Each text in `value` is a secret."""
        self.settings.add(setting)
        self.texts += [Secret(str(text), setting, source) for _, text in texts_in(value) if text.strip()]

    def inside(self, text: str) -> list[Secret]:
        """Those that `text` may hold. A short secret is also found where it only happens to stand."""
        text = text.lower()
        words = {*_WORD.findall(text), *_WORD.findall(_ESCAPE.sub(" ", text))}
        return [
            secret
            for secret in self.texts
            if all(word in words or (len(word) >= _TELLING and word in text) for word in secret.words)
        ]


_WITH_NO_STACK = Secrets()


def current() -> Secrets:
    """Those of the running program."""
    stack = get_root_resource()
    return _WITH_NO_STACK if stack is None else kept_on(stack, Secrets)


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def texts_in(value: Any) -> Iterator[tuple[KeyPath, str]]:
    return ((path, leaf) for path, leaf in leaves(value) if isinstance(leaf, str))


def masked(text: str, path: KeyPath = ()) -> str:
    """A message with no secret in it. One about a secret's own setting, at `path`, loses its pieces too."""
    for secret in sorted(current().texts, key=lambda secret: -len(secret.text)):
        text = _without(text, secret.text, secret.setting in path)
    return text


def all_masked(problems: Iterable[Problem]) -> list[Problem]:
    return [replace(problem, message=masked(problem.message, problem.path)) for problem in problems]


def _without(message: str, secret: str, pieces: bool) -> str:
    forms = {secret.lower(), json.dumps(secret, ensure_ascii=False)[1:-1].lower(), repr(secret)[1:-1].lower()}

    def quoted(found: re.Match[str]) -> str:
        inner = found[0][1:].removesuffix(found[0][0]).removesuffix("...").lower()
        is_piece = (pieces or len(inner) >= 2 * _TELLING) and any(inner in form for form in forms)
        return MASK if inner and (is_piece or inner in forms) else found[0]

    def word(found: re.Match[str]) -> str:
        # A corrected range or id shares only a few characters with the one that was given.
        length = 4 if pieces and re.search(r"\d", found[0]) else _TELLING if pieces else 2 * _TELLING
        runs = (found[0][start : start + length].lower() for start in range(len(found[0]) - length + 1))
        return MASK if any(run in form for run in runs for form in forms) else found[0]

    # A long value is shown cut, with no closing quote.
    message = re.sub(r""""(?:[^"\\]|\\.){100,121}?\.\.\.|"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'""", quoted, message)
    if pieces or len(secret) > 3:
        for form in forms:
            whole = re.escape(form) if len(form) >= _TELLING else rf"(?<![\w\[]){re.escape(form)}(?!\w)"
            message = re.sub(whole, MASK, message, flags=re.IGNORECASE)
    return re.sub(r"""[^\s"`\[\],]*[^\s"`\[\],.]""", word, message)
