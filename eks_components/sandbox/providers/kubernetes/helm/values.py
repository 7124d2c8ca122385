"""A release's values."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.sandbox.providers.plugin import InvalidInputs
from eks_components.sandbox.providers.values import Properties


def merged(under: Properties, over: Properties) -> Properties:
    """As Helm merges them: maps key by key, and anything else whole. A null stays, to remove a default."""
    result = dict(under)
    for key, value in over.items():
        both_maps = isinstance(value, dict) and isinstance(under.get(key), dict)
        result[key] = merged(under[key], value) if both_maps else value
    return result


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return value


def of_files(assets: list[Properties], directory: str) -> Properties:
    values: Properties = {}
    for index, asset in enumerate(assets):
        place = ("valueYamlFiles", index)
        if asset.get("uri"):
            raise InvalidInputs((place, "the sandbox cannot download values. Use a FileAsset."))
        yaml = YAML(typ="safe", pure=True)
        yaml.version = (1, 1)  # As Go reads it: `yes` is true.
        try:
            text = Path(directory, asset["path"]).read_bytes() if asset.get("path") else asset.get("text", "")
            document = yaml.load(text) or {}
        except (OSError, YAMLError) as error:
            raise InvalidInputs((place, str(error))) from None
        if not isinstance(document, dict):
            raise InvalidInputs((place, "values must be a map"))
        values = merged(values, document)
    return values
