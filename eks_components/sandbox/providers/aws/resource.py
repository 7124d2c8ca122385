"""One resource type's life cycle, in Terraform's terms."""

import json
from dataclasses import dataclass
from typing import Any

from eks_components.sandbox.providers.aws import planning, tfplugin
from eks_components.sandbox.providers.aws.catalog import Shape
from eks_components.sandbox.providers.aws.convert import pulumi_path, to_config, to_pulumi, to_state
from eks_components.sandbox.providers.aws.process import Process
from eks_components.sandbox.providers.aws.tfplugin import pack, unpack
from eks_components.sandbox.providers.plugin import Change, Engine, InvalidInputs, Options, ProviderError
from eks_components.sandbox.providers.values import Path, Properties, is_under

META = "__meta"
"""The output that holds the provider's private state, as in Pulumi's bridge."""

_TIMEOUTS_KEY = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0"  # Where Terraform's SDK keeps them in private state.


@dataclass(frozen=True)
class Instance:
    """A resource's Terraform state. The default is one that does not exist."""

    value: Any = None
    private: bytes = b""


@dataclass(frozen=True)
class Plan:
    prior: Instance
    config: Any
    planned: Instance
    changes: list[Change]


class Resource:
    def __init__(self, shape: Shape, process: Process, engine: Engine) -> None:
        self.shape = shape
        self.type = shape.type
        self._process = process
        self._engine = engine

    def instance(self, id_: str, outputs: Properties) -> Instance:
        value = to_state(self.type, outputs)
        # Where the provider has left `id` null, Pulumi's id is ours, and the provider must not see it.
        if "id" in value and META not in outputs:
            value["id"] = id_
        return Instance(value, outputs.get(META, "").encode())

    def outputs(self, instance: Instance) -> Properties:
        value = instance.value if self._shows_timeouts() else instance.value | {"timeouts": None}
        return {**to_pulumi(self.type, value, secrets=True), META: instance.private.decode()}

    def identify(self, instance: Instance) -> str:
        """Pulumi needs an id. Newer Terraform resources have none."""
        required = (name for name, field in self.type.fields.items() if field.required)
        values = (instance.value.get(name) for name in ("id", "arn", *required))
        return next((value for value in values if value and isinstance(value, str)), "missing ID")

    def validate(self, config: Any) -> None:
        self._validate("ValidateResourceTypeConfig", config, capabilities={"write_only": True})

    def refused(self, inputs: Properties) -> list[Path]:
        try:
            self.validate(to_config(self.type, inputs))
        except InvalidInputs as error:
            return [path for path, _ in error.failures]
        return []

    def plan(self, prior: Instance, inputs: Properties, options: Options) -> Plan:
        config = to_config(self.type, inputs)
        ignored = options.ignore_changes if prior.value else ()
        for path in ignored:
            config = planning.keep_ignored(self.type, prior.value, config, path)
        config = self._with_timeout(config, "update" if prior.value else "create", options.timeout)
        response = self._checked(
            "PlanResourceChange",
            prior=pack(prior.value),
            proposed=pack(planning.propose(self.type, prior.value, config)),
            config=pack(config),
            private=prior.private,
        )
        planned = Instance(unpack(response.state), response.private)
        if prior.value is None:
            return Plan(prior, config, planned, [])
        forcing = [tfplugin.read_path(path) for path in response.requires_replace]
        changes = planning.changes(self.type, prior.value, planned.value, config, forcing)
        # Terraform fills in defaults, so an ignored path can differ although its configuration does not.
        hidden = ignored if self._shows_timeouts() else (*ignored, ("timeouts",))
        shown = [change for change in changes if not any(is_under(change.path, path) for path in hidden)]
        return Plan(prior, config, planned, shown)

    def apply(self, plan: Plan) -> tuple[Instance, str]:
        """The new state, and the error if there was one: a failed operation may still have made something."""
        response = self._call(
            "ApplyResourceChange",
            prior=pack(plan.prior.value),
            planned=pack(plan.planned.value),
            config=pack(plan.config),
            private=plan.planned.private,
        )
        return Instance(unpack(response.state), response.private), tfplugin.error_text(response)

    def destroy(self, prior: Instance, timeout: float) -> None:
        private = prior.private
        if timeout and _TIMEOUTS_KEY.encode() in private:
            meta = json.loads(private)
            meta[_TIMEOUTS_KEY]["delete"] = int(timeout * 1e9)
            private = json.dumps(meta).encode()
        value = self._with_timeout(prior.value, "delete", timeout)
        self._checked(
            "ApplyResourceChange", prior=pack(value), planned=pack(None), config=pack(None), private=private
        )

    def refresh(self, prior: Instance) -> Instance:
        response = self._checked("ReadResource", state=pack(prior.value), private=prior.private)
        return Instance(unpack(response.state), response.private)

    def import_(self, id_: str) -> Instance:
        response = self._checked("ImportResourceState", id=id_)
        stub = next((item for item in response.imported if item.type == self.shape.terraform_name), None)
        return self.refresh(Instance(unpack(stub.state), stub.private)) if stub else Instance()

    def read_data(self, config: Any) -> Any:
        self._validate("ValidateDataSourceConfig", config)
        return unpack(self._checked("ReadDataSource", config=pack(config)).state)

    def _validate(self, method: str, config: Any, **fields: Any) -> None:
        if errors := tfplugin.errors(self._call(method, config=pack(config), **fields)):
            raise InvalidInputs(*((pulumi_path(self.type, path), message) for path, message in errors))

    def _shows_timeouts(self) -> bool:
        return "timeouts" in self.shape.optional_inputs

    def _with_timeout(self, value: Any, operation: str, seconds: float) -> Any:
        block = self.type.fields.get("timeouts")
        if not seconds or block is None or operation not in block.type.fields:
            return value
        timeouts = value["timeouts"] or dict.fromkeys(block.type.fields)
        return value | {"timeouts": timeouts | {operation: f"{seconds:f}s"}}

    def _call(self, method: str, **fields: Any) -> Any:
        return self._process.call(method, self._engine, type=self.shape.terraform_name, **fields)

    def _checked(self, method: str, **fields: Any) -> Any:
        response = self._call(method, **fields)
        if error := tfplugin.error_text(response):
            raise ProviderError(error)
        return response
