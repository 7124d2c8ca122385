"""Chooses each answer: the user's, a dynamic provider's or a placeholder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from eks_components.facts.wire import UNKNOWN
from eks_components.render.merge import merged
from eks_components.testing import dynamic
from eks_components.testing.account import Account
from eks_components.testing.deployed import Deployed
from eks_components.testing.placeholder_lookups import answer
from eks_components.testing.placeholder_outputs import auto_name, outputs_of
from eks_components.testing.records import Lookup, Resource, has_unknown, is_token

OutputsAnswer = Mapping[str, Any] | Callable[[Resource], Mapping[str, Any] | None]
LookupAnswer = Mapping[str, Any] | Callable[[Lookup], Mapping[str, Any] | None]


@dataclass(frozen=True)
class Mocks:
    account: Account
    preview: bool
    outputs: Mapping[str, OutputsAnswer]
    lookups: Mapping[str, LookupAnswer]
    stacks: Mapping[str, Mapping[str, Any]]
    previous: Mapping[str, Resource]
    run_dynamic: bool
    deployed: Deployed | None = None

    def create(self, resource: Resource, provider: Resource | None) -> None:
        """Fill in the id and outputs of a resource that the program manages."""
        pickled = resource.inputs.pop(dynamic.PROVIDER_KEY, None)
        if pickled and (code := dynamic.load_provider(pickled, trust_any=self.run_dynamic)):
            # Once created, this library's guards allow reads of live values, which a plan does not have.
            check_only = self.preview or not self.run_dynamic
            dynamic.deploy(code, resource, self.previous.get(resource.urn), check_only=check_only)
            if not self.preview:
                resource.id = resource.id or resource.name
        else:
            seed = self.deployed.meet(resource, provider) if self.deployed else resource
            resource.outputs = self._placeholders(seed, provider)
            resource.id = resource.outputs.pop("id")
            resource.outputs |= self.deployed.outputs(resource) if self.deployed else {}
            if self.preview and not resource.import_id:
                resource.id, resource.outputs = "", _as_previewed(resource, provider)
        self._override(resource)

    def read(self, resource: Resource, provider: Resource | None) -> None:
        """Fill in the outputs of a resource that exists already. A preview knows them too."""
        if resource.type == "pulumi:pulumi:StackReference":
            outputs = dict(self.stacks.get(resource.id, {}))
            resource.outputs = {"name": resource.id, "outputs": outputs, "secretOutputNames": []}
        elif resource.id != UNKNOWN:
            resource.outputs = self._placeholders(resource, provider)
            if resource.type.startswith("kubernetes:"):  # Every object that exists has a name.
                resource.outputs["metadata"] = {"name": resource.id.rpartition("/")[2]}
        self._override(resource)

    def look_up(self, lookup: Lookup, provider: Resource | None) -> dict[str, Any]:
        result = answer(lookup, self._account_of(lookup.args, provider))
        result |= self.deployed.answer(lookup, self.account) if self.deployed else {}
        return _overridden(result, self.lookups, lookup.token, lookup)

    def _placeholders(self, resource: Resource, provider: Resource | None) -> dict[str, Any]:
        inputs = _known_part(resource.inputs) if self.preview else resource.inputs
        outputs = outputs_of(resource, inputs, self._account_of(inputs, provider))
        self.account.made[outputs["id"]] = outputs
        return dict(outputs)

    def _override(self, resource: Resource) -> None:
        resource.outputs = _overridden(resource.outputs, self.outputs, resource.type, resource)
        resource.id = resource.outputs.pop("id", resource.id)

    def _account_of(self, values: Mapping[str, Any], provider: Resource | None) -> Account:
        region = values.get("region") or (provider.inputs.get("region") if provider else None)
        return replace(self.account, region=region) if region and region != UNKNOWN else self.account


def _overridden(
    values: dict[str, Any], answers: Mapping[str, Any], token: str, subject: Any
) -> dict[str, Any]:
    for wanted, given in answers.items():
        if is_token(token, wanted):
            values = merged(values, (given(subject) if callable(given) else given) or {})
    return values


def _known_part(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _known_part(item) for key, item in value.items() if item != UNKNOWN}
    return [_known_part(item) for item in value if item != UNKNOWN] if isinstance(value, list) else value


def _as_previewed(resource: Resource, provider: Resource | None) -> dict[str, Any]:
    """A preview knows the inputs and an auto-name. It cannot even ask a provider whose config is unknown."""
    if provider and has_unknown(provider.inputs):
        return {}
    known = {key: _masked(value, resource.outputs.get(key)) for key, value in resource.inputs.items()}
    return auto_name(resource) | known


def _masked(given: Any, computed: Any) -> Any:
    """Keeps `vpcConfig.clusterSecurityGroupId` unknown, though the rest of `vpcConfig` was given."""
    if isinstance(given, dict) and isinstance(computed, dict):
        return dict.fromkeys(computed, UNKNOWN) | {k: _masked(v, computed.get(k)) for k, v in given.items()}
    return given
