"""Runs a dynamic resource's provider, as the engine would."""

import base64
import copy
from typing import Any

import dill  # type: ignore[import-untyped]
from pulumi import get_project, output
from pulumi.dynamic import Config, ConfigureRequest, ResourceProvider

from eks_components.errors import InputError
from eks_components.facts.wire import UNKNOWN
from eks_components.internals import whole_config
from eks_components.testing.records import Resource

PROVIDER_KEY = "__provider"
GUARDS = "eks_components.components.guards"


def load_provider(pickled: str, *, trust_any: bool) -> ResourceProvider | None:
    """The provider, if it may run. This library's guards only compute; any other may call a live service."""
    provider: ResourceProvider = dill.loads(base64.b64decode(pickled))
    module = type(provider).__module__
    if module != GUARDS and (module.startswith("eks_components.") or not trust_any):
        return None
    provider.configure(ConfigureRequest(config=Config(whole_config(), get_project())))
    return provider


def deploy(provider: ResourceProvider, resource: Resource, old: Resource | None, *, check_only: bool) -> None:
    """Check, then keep, update or create. With `check_only` the outputs are the inputs, as in a preview."""
    given = resource.inputs
    resource.inputs = _check(provider, resource, old.inputs if old else {})
    if old:
        diff = provider.diff(old.id, _to_sdk(old.outputs), _to_sdk(resource.inputs))
        changed = old.inputs != resource.inputs if diff.changes is None else diff.changes
        if not changed:
            resource.id, resource.outputs = old.id, old.outputs
            return
        if diff.replaces:
            # The engine checks a replacement again, as if it were new.
            old, resource.inputs = None, given
            resource.inputs = _check(provider, resource, {})
    news = copy.deepcopy(resource.inputs)
    if check_only:
        resource.id, resource.outputs = old.id if old else "", news
    elif old:
        resource.id, resource.outputs = old.id, provider.update(old.id, _to_sdk(old.outputs), news).outs or {}
    else:
        created = provider.create(news)
        resource.id, resource.outputs = created.id, created.outs or {}


def _check(provider: ResourceProvider, resource: Resource, olds: dict[str, Any]) -> dict[str, Any]:
    result = provider.check(_to_sdk(olds), _to_sdk(resource.inputs))
    if result.failures:
        raise InputError("\n".join(failure.reason for failure in result.failures))
    inputs: dict[str, Any] = _from_sdk(result.inputs)
    return inputs


def _to_sdk(value: Any) -> Any:
    """Values as a provider meets them under the engine, where every number is a float."""
    if isinstance(value, dict):
        return {key: _to_sdk(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_to_sdk(item) for item in value]
    if type(value) is int:
        return float(value)
    return output.UNKNOWN if value == UNKNOWN else value


def _from_sdk(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _from_sdk(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_from_sdk(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return UNKNOWN if isinstance(value, output.Unknown) else value
