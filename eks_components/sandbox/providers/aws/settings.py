"""A provider's settings as a Terraform configuration that can reach only the sandbox."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eks_components.sandbox.providers.aws.convert import to_config
from eks_components.sandbox.providers.aws.schema import Type
from eks_components.sandbox.providers.plugin import InvalidInputs
from eks_components.sandbox.providers.values import Properties

_ENGINE_KEYS = {"version", "pluginDownloadURL"}
# No more than these: whatever differs from run to run would cost each run a provider process of its own.
_INHERITED = ("AWS_", "HOME", "PATH")


def provider_config(type_: Type, settings: Properties, endpoint: str) -> dict[str, Any]:
    given = {key: _parsed(type_, key, value) for key, value in settings.items() if key not in _ENGINE_KEYS}
    config = to_config(type_, given | {"endpoints": None})
    services = type_.fields["endpoints"].type.item.fields
    return config | {
        "endpoints": [dict.fromkeys(services, endpoint)],
        # A few calls build their own host name. With the sandbox as their proxy, those cannot leave either.
        "http_proxy": endpoint,
        "https_proxy": endpoint,
        "no_proxy": None,
        "s3_use_path_style": True,
        "skip_metadata_api_check": "true",
        "skip_region_validation": config["skip_region_validation"] is not False,  # pulumi-aws's default.
        "use_dualstack_endpoint": None,
        "use_fips_endpoint": None,
    }


def _parsed(type_: Type, key: str, value: Any) -> Any:
    """SDKs and stack configuration send each setting that is not a string as JSON text."""
    field = next((field for field in type_.fields.values() if field.name == key), None)
    if field is None or field.type.kind == "string" or not isinstance(value, str):
        return value
    try:
        return _respelt(field.type, json.loads(value))
    except ValueError:
        raise InvalidInputs(((key,), f"expected a {field.type.kind} as JSON, got {value!r}.")) from None


def _respelt(type_: Type, value: Any) -> Any:
    """The Python SDK leaves the keys of a plain dict in snake_case here, and the real plugin takes those."""
    if type_.is_sequence and isinstance(value, list):
        return [_respelt(type_.item, item) for item in value]
    if type_.is_sequence:
        return _respelt(type_.item, value)
    if type_.kind == "object" and isinstance(value, dict):
        return {type_.fields[key].name if key in type_.fields else key: item for key, item in value.items()}
    return value


def provider_env(env: Mapping[str, str], endpoint: str) -> dict[str, str]:
    """The part of an engine's environment that says who calls AWS, without any other way to find a host."""
    kept = {
        name: value
        for name, value in env.items()
        if name.startswith(_INHERITED) and not name.startswith(("AWS_ENDPOINT_URL", "AWS_CONTAINER_"))
    }
    return kept | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}


def shared_files(config: Mapping[str, Any], env: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The provider's config files and its credentials files."""
    home = Path(env.get("HOME", "/"), ".aws")
    config_file = env.get("AWS_CONFIG_FILE", str(home / "config"))
    credentials = env.get("AWS_SHARED_CREDENTIALS_FILE", str(home / "credentials"))
    return config["shared_config_files"] or [config_file], config["shared_credentials_files"] or [credentials]
