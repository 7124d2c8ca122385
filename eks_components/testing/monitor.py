"""Stands in for the Pulumi engine: records what a program asks, and answers from the mocks."""

from typing import Any

from google.protobuf.empty_pb2 import Empty
from pulumi import get_project, get_stack
from pulumi.runtime.proto import engine_pb2, provider_pb2, resource_pb2

from eks_components.errors import InputError
from eks_components.internals import block_on
from eks_components.testing import wire
from eks_components.testing.frames import own_line
from eks_components.testing.mocks import Mocks
from eks_components.testing.records import Lookup, Resource
from eks_components.testing.result import Plan
from eks_components.testing.transforms import Callbacks

_STACK = "pulumi:pulumi:Stack"
_FEATURES = (
    "SECRETS RESOURCE_REFERENCES ALIAS_SPECS DELETED_WITH REPLACE_WITH REPLACEMENT_TRIGGER TRANSFORMS "
    "INVOKE_TRANSFORMS PARAMETERIZATION RESOURCE_HOOKS ERROR_HOOKS"
)


class Monitor:
    """The resource monitor's and the engine's gRPC services, called in process."""

    def __init__(self, mocks: Mocks) -> None:
        self.mocks = mocks
        self.callbacks = Callbacks(self)
        self.errors: list[str] = []
        self._resources: dict[str, Resource] = {}
        self._reads: dict[str, Resource] = {}
        self._lookups: list[Lookup] = []
        self._warnings: list[str] = []
        self._stack_outputs: dict[str, Any] = {}
        self._transforms: dict[str, list[str]] = {}
        self._stack_transforms: list[str] = []
        self._invoke_transforms: list[str] = []

    def result(self) -> Plan:
        # Registration order follows the order of sets inside the SDK, so it differs from run to run.
        depth: dict[str | None, int] = {None: 0}
        for urn, resource in self._resources.items():
            depth[urn] = 1 + max(depth[before] for before in (resource.parent, *resource.depends_on))
        resources = sorted(self._resources.values(), key=lambda r: (depth[r.urn], r.urn))
        lookups = sorted(self._lookups, key=lambda lookup: (lookup.token, str(lookup.args)))
        reads = [self._reads[urn] for urn in sorted(self._reads)]
        return Plan(resources, lookups, reads, self._stack_outputs, self._warnings)

    async def RegisterResource(self, request: Any) -> Any:
        urn = _urn(request.parent, request.type, request.name)
        if request.type == _STACK:
            return resource_pb2.RegisterResourceResponse(urn=urn)
        tokens = [callback.token for callback in request.transforms] + self._transforms.get(
            request.parent, []
        )
        self._transforms[urn] = tokens
        await self.callbacks.transform_resource(request, tokens + self._stack_transforms)
        resource = self._resources[urn] = self._describe(urn, request, request.object)
        self._read_options(resource, request)
        if request.custom or request.remote:
            self.mocks.create(resource, self._resources.get(resource.provider or ""))
        secrets = (*resource.secret_inputs, *request.additionalSecretOutputs)
        return resource_pb2.RegisterResourceResponse(
            urn=urn, id=resource.id, object=wire.encode(resource.outputs, secrets)
        )

    def ReadResource(self, request: Any) -> Any:
        urn = _urn(request.parent, request.type, request.name)
        resource = self._reads[urn] = self._describe(urn, request, request.properties)
        resource.id = request.id
        self.mocks.read(resource, self._resources.get(resource.provider or ""))
        return resource_pb2.ReadResourceResponse(urn=resource.urn, properties=wire.encode(resource.outputs))

    def Invoke(self, request: Any) -> Any:
        if request.tok == "pulumi:pulumi:getResource":
            resource = self._reads.get(request.args["urn"]) or self._resources[request.args["urn"]]
            answer = {"urn": resource.urn, "id": resource.id, "state": resource.outputs}
        else:
            if self._invoke_transforms:
                block_on(self.callbacks.transform_invoke(request, self._invoke_transforms))
            answer = self._look_up(request)
        response = resource_pb2.ResourceInvokeResponse()
        getattr(response, "return").CopyFrom(wire.encode(answer))
        return response

    def Call(self, request: Any) -> Any:
        response = provider_pb2.CallResponse()
        getattr(response, "return").CopyFrom(wire.encode(self._look_up(request)))
        return response

    def RegisterResourceOutputs(self, request: Any) -> Empty:
        outputs, _ = wire.decode(request.outputs)
        if resource := self._resources.get(request.urn):
            resource.outputs |= outputs
        else:
            self._stack_outputs = outputs
        return Empty()

    def RegisterStackTransform(self, callback: Any) -> Empty:
        self._stack_transforms.append(callback.token)
        return Empty()

    def RegisterStackInvokeTransform(self, callback: Any) -> Empty:
        self._invoke_transforms.append(callback.token)
        return Empty()

    def GetDeploymentInfo(self, _request: Any) -> Any:
        features = [getattr(resource_pb2, f"RESOURCE_MONITOR_FEATURE_{name}") for name in _FEATURES.split()]
        return resource_pb2.DeploymentInfo(supportedFeatures=features)

    def RegisterPackage(self, request: Any) -> Any:
        return resource_pb2.RegisterPackageResponse(ref=request.name)

    def Log(self, request: Any) -> None:
        if request.severity == engine_pb2.WARNING:
            self._warnings.append(request.message)
        elif request.severity == engine_pb2.ERROR:
            self.errors.append(request.message)

    def _accept(self, _request: Any) -> Empty:
        return Empty()

    # Hooks run around real operations, of which a plan has none.
    RegisterResourceHook = RegisterErrorHook = SignalAndWaitForShutdown = RequirePulumiVersion = _accept

    def _look_up(self, request: Any) -> dict[str, Any]:
        lookup = Lookup(request.tok, wire.decode(request.args)[0], _provider_urn(request.provider))
        self._lookups.append(lookup)
        return self.mocks.look_up(lookup, self._resources.get(lookup.provider or ""))

    def _describe(self, urn: str, request: Any, properties: Any) -> Resource:
        if urn in self._resources or urn in self._reads:
            raise InputError(f"Duplicate resource URN '{urn}'. Give one of the two another name.")
        inputs, secret_inputs = wire.decode(properties)
        resource = Resource(urn, request.type, request.name, inputs, secret_inputs=secret_inputs)
        resource.provider = _provider_urn(request.provider)
        waits_for = {*request.dependencies, resource.provider, request.parent}
        for sources in getattr(request, "propertyDependencies", {}).values():
            waits_for.update(sources.urns)
        if parent := self._resources.get(request.parent):
            resource.parent = parent.urn
            if not parent.custom:
                waits_for = (waits_for - {parent.urn}).union(parent.depends_on)
        for read in [self._reads[urn] for urn in waits_for if urn in self._reads]:
            waits_for.update(read.depends_on)  # A read is not in the plan, but order passes through it.
        resource.depends_on = tuple(sorted(self._resources[u].urn for u in waits_for if u in self._resources))
        return resource

    def _read_options(self, resource: Resource, request: Any) -> None:
        parent = self._resources.get(request.parent) or Resource("", _STACK, "", {})
        resource.custom = request.custom
        resource.property_dependencies = {
            key: tuple(sorted(sources.urns))
            for key, sources in request.propertyDependencies.items()
            if sources.urns
        }
        resource.protect = request.protect if request.HasField("protect") else parent.protect
        resource.retain_on_delete = (
            request.retainOnDelete if request.HasField("retainOnDelete") else parent.retain_on_delete
        )
        resource.deleted_with = request.deletedWith or parent.deleted_with
        if request.deleteBeforeReplaceDefined:
            resource.delete_before_replace = request.deleteBeforeReplace
        resource.ignore_changes = tuple(request.ignoreChanges)
        resource.replace_on_changes = tuple(request.replaceOnChanges)
        resource.aliases = tuple(_alias_urn(alias, request) for alias in request.aliases)
        resource.declared_at = own_line(request.stackTrace)
        resource.import_id = request.importId or None
        resource.timeouts = {field.name: value for field, value in request.customTimeouts.ListFields()}


def _urn(parent: str, type_: str, name: str, stack: str = "", project: str = "") -> str:
    parent_type = parent.split("::")[2] if parent else _STACK
    qualified = type_ if parent_type == _STACK else f"{parent_type}${type_}"
    return f"urn:pulumi:{stack or get_stack()}::{project or get_project()}::{qualified}::{name}"


def _alias_urn(alias: Any, request: Any) -> str:
    if alias.urn:
        return str(alias.urn)
    spec = alias.spec
    parent = "" if spec.noParent else spec.parentUrn or request.parent
    return _urn(parent, spec.type or request.type, spec.name or request.name, spec.stack, spec.project)


def _provider_urn(reference: str) -> str | None:
    return reference.rpartition("::")[0] or None
