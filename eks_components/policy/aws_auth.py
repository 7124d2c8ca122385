"""Reading the aws-auth ConfigMap."""

from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.policy.stack import Node
from eks_components.policy.values import blocks, text

INVALID = object()


def is_aws_auth(node: Node) -> bool:
    name, namespace = node.get("metadata", "name"), node.get("metadata", "namespace")
    return name == "kube-system/aws-auth" or (name, namespace) == ("aws-auth", "kube-system")


def rows(node: Node, key: str) -> list[dict[str, Any]]:
    """The rows of `mapRoles` or `mapUsers`, with keys in lower case: the authenticator ignores their case."""
    parsed = parse(text(node.get("data", key)))
    return [{str(name).lower(): value for name, value in row.items()} for row in blocks(parsed)]


@lru_cache(maxsize=16)
def parse(source: str) -> Any:
    """The value, or INVALID. Cached, because several rules read a list that has a row for each group."""
    reader = YAML(typ="base")  # Every scalar is text, as for the authenticator.
    reader.allow_duplicate_keys = True
    try:
        return reader.load(source)
    except (YAMLError, TypeError, RecursionError):  # An unquoted `{{SessionName}}` is a TypeError.
        return INVALID
