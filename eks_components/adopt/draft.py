"""A spec in the making, and its YAML text."""

import io
import re
from collections.abc import Container, Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from eks_components.errors import KeyPath

Tree = dict[str, Any]

# Text that some YAML reader takes for a number, a date or a truth value. Pulumi's is one of them.
_NOT_PLAINLY_TEXT = re.compile(r"[-+.\d][\w.:+-]*|y|n|yes|no|on|off|true|false|null|~|=|<<", re.IGNORECASE)
_SHORT_LIST = 60


class _Representer(RoundTripRepresenter):
    """Writes `null` out, where a bare key would look like an oversight."""


_Representer.add_representer(
    type(None), lambda self, _: self.represent_scalar("tag:yaml.org,2002:null", "null")
)


def compact(**settings: Any) -> Tree:
    """The settings that say something: None and empty collections are left out."""
    return {key: value for key, value in settings.items() if value not in (None, [], {})}


def unless(value: Any, default: Any) -> Any:
    """None in place of the spec's own default, so that `compact` leaves it out."""
    return None if value == default else value


def free_key(wish: str, taken: Container[str]) -> str:
    """A key like `wish` that is fit for a resource name and not yet taken."""
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", wish).strip("-_") or "main"
    key, count = stem, 1
    while key in taken:
        count += 1
        key = f"{stem}-{count}"
    return key


def to_yaml(spec: Tree, comments: Mapping[KeyPath, str] | None = None) -> str:
    """`spec` as YAML that every reader gives back unchanged, with each comment above its key."""
    yaml = YAML()
    yaml.Representer = _Representer
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(_styled(spec, (), comments or {}), stream)
    return stream.getvalue()


def _styled(value: Any, path: KeyPath, comments: Mapping[KeyPath, str]) -> Any:
    if isinstance(value, Mapping):
        mapping = CommentedMap((_text(k), _styled(v, (*path, k), comments)) for k, v in value.items())
        for key in value:
            if comment := comments.get((*path, key)):
                mapping.yaml_set_comment_before_after_key(key, before=comment, indent=2 * len(path))
        return mapping
    if isinstance(value, list):
        items = CommentedSeq(_styled(item, (*path, index), comments) for index, item in enumerate(value))
        words = all(isinstance(item, str) and re.fullmatch(r"[\w./-]+", item) for item in value)
        if words and sum(map(len, value)) <= _SHORT_LIST:
            items.fa.set_flow_style()
        return items
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool) or value is None:
        return value
    return int(value) if isinstance(value, int) else float(value)


def _text(value: str) -> Any:
    text = str(value)
    if _NOT_PLAINLY_TEXT.fullmatch(text) or not text.replace("\n", "").isprintable():
        return DoubleQuotedScalarString(text)
    if "\n" in text:
        return DoubleQuotedScalarString(text) if text[0].isspace() else LiteralScalarString(text)
    return text
