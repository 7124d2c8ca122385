"""The YAML or JSON documents of one file of manifests, typed as kubectl would type them.

A spec's reader is written in Python and keeps every scalar as text. A dump of a cluster is a hundred
times larger than any spec, so this one uses libyaml.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from eks_components.errors import InputError

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_NEXT_JSON_OBJECT = re.compile(r"(?<=\})(\s*\n)(?=\{)")  # As `jq '.items[]'` prints them.
_SURROGATE_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_CAUSES = {
    r"\{\{": "If this is a Helm chart, give what `helm template` prints.",
    "\t": "Use spaces, not tabs.",
    "\xa0": "Replace the non-breaking space with a plain one.",
    "[\u201c\u201d]": "Use straight quotes.",
    "^```": "Remove the Markdown fence.",
    r"^\s*(//|/\*)": "Remove the comment, or start it with #.",
}


class Located(dict[str, Any]):
    """A mapping that knows the line on which it starts."""

    line = 1


class _Loader(yaml.CSafeLoader):
    def located(self, node: yaml.MappingNode) -> Located:
        mapping = Located((str(key), value) for key, value in self.construct_mapping(node, deep=True).items())
        mapping.line = node.start_mark.line + 1
        return mapping

    def text(self, node: yaml.ScalarNode) -> str:
        return str(node.value)

    def integer(self, node: yaml.ScalarNode) -> int | str:
        """To Kubernetes, `12:30` is no number in base 60."""
        return str(node.value) if ":" in node.value else self.construct_yaml_int(node)


_Loader.add_constructor(f"{_TAG}map", _Loader.located)
_Loader.add_constructor(f"{_TAG}set", _Loader.located)
_Loader.add_constructor(f"{_TAG}int", _Loader.integer)
for _name in ("binary", "timestamp", "value"):
    _Loader.add_constructor(f"{_TAG}{_name}", _Loader.text)


def documents(content: bytes, source: str) -> list[Any]:
    """Those that are not empty. Raises `InputError`."""
    text = _decoded(content, source)
    if text.lstrip().startswith(("{", "[")):
        text = _NEXT_JSON_OBJECT.sub(r"\1--- ", text)
        text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
    try:
        _check_growth(yaml.parse(text, _Loader), source)
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])
        fixes = (fix for sign, fix in _CAUSES.items() if re.search(sign, near, re.MULTILINE))
        fix = next(fixes, "Check the indentation, quotes and brackets.")
        raise InputError(f"{source}:{line}: is not valid YAML or JSON: {error.problem}. {fix}") from None
    except (yaml.YAMLError, ValueError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{source}: is not valid YAML or JSON: {reason}. Is it the right file?") from None


def _decoded(content: bytes, source: str) -> str:
    try:
        # Files that were joined with `cat` have a byte order mark each.
        return content.decode(json.detect_encoding(content)).replace("\ufeff", "")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: is not text in UTF-8. Save it as UTF-8.") from None


def _check_growth(events: Iterator[yaml.Event], source: str) -> None:
    """Before anything is built: libyaml nests on the C stack, and aliases of aliases grow without bound."""
    anchored: dict[str | None, int] = {}
    inside: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            values += 1
            anchored[event.anchor] = 1 + len(event.value) // 100
        elif isinstance(event, yaml.CollectionStartEvent):
            inside.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = inside.pop()
            anchored[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            values += anchored.get(event.anchor, 0)
            aliased += anchored.get(event.anchor, 0)
        if len(inside) > MAX_DEPTH or aliased > MAX_ALIASED_VALUES:
            place = f"{source}:{event.start_mark.line + 1 if event.start_mark else 1}"
            if len(inside) > MAX_DEPTH:
                raise InputError(f"{place}: is nested over {MAX_DEPTH} levels deep. Flatten it.")
            raise InputError(f"{place}: its aliases stand for over {MAX_ALIASED_VALUES:,} values. Use fewer.")
