"""The `kubernetes` plugin."""

import base64
import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from typing import Any

from ruamel.yaml import YAML

from eks_components.sandbox.providers.drift import refreshed
from eks_components.sandbox.providers.kubernetes import diff, ownership, settings
from eks_components.sandbox.providers.kubernetes.client import ApiError, Client, Unreachable
from eks_components.sandbox.providers.kubernetes.helm.release import RELEASE, Releases
from eks_components.sandbox.providers.kubernetes.kubeconfig import active_context
from eks_components.sandbox.providers.kubernetes.objects import Objects, annotation, identify
from eks_components.sandbox.providers.plugin import (
    Diff,
    Engine,
    InvalidInputs,
    Options,
    PartialFailure,
    Plugin,
    ProviderError,
    State,
    Urn,
    name_suffix,
)
from eks_components.sandbox.providers.values import UNKNOWN, Properties, Secret, has_unknowns

MANAGER = "__fieldManager"

_FORGET_IT = "If the cluster was deleted, set `deleteUnreachable` to remove this resource from state."
_CLUSTER_WIDE = frozenset(
    """APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
    CustomResourceDefinition DeviceClass FlowSchema IngressClass MutatingWebhookConfiguration Namespace Node
    PersistentVolume PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment
    """.split()  # noqa: SIM905
)


class KubernetesPlugin(Plugin):
    def __init__(self, package: str, engine: Engine) -> None:
        super().__init__(package, engine)
        self._settings: Properties = {}
        self._probed: Future[Objects] = Future()
        self._probed.set_exception(Unreachable("the provider is not configured"))

    def check_config(self, config: Properties) -> Properties:
        settings.check(config, self.engine)
        return config

    def diff_config(self, old: Properties, new: Properties) -> Diff:
        return settings.diff(old, new, self.engine)

    def configure(self, config: Properties) -> None:
        """Probes the cluster once. If it is refused, the cluster is unreachable for the rest of the run."""
        self._settings = config
        prober = ThreadPoolExecutor(1)
        self._probed = prober.submit(self._probe)
        prober.shutdown(wait=False)

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        if urn.token == RELEASE:
            return self._releases.check(urn, old, new, seed, self._default_namespace() or "default")
        if urn.token.startswith("kubernetes:helm.sh/") or _type_of(urn)["kind"].endswith("List"):
            raise self.unsupported(urn.token)
        if self._enabled("skipUpdateUnreachable") and self._probed.exception():
            return old
        inputs: Properties = _type_of(urn) | _without_nulls(new)
        if inputs.get("metadata") is UNKNOWN:
            return inputs
        metadata = inputs["metadata"] = dict(inputs.get("metadata", {}))
        if "name" not in metadata and _is_patch(urn):
            raise InvalidInputs((("metadata", "name"), "patch resources require the `.metadata.name` field"))
        if "name" not in metadata and "generateName" not in metadata:
            kept = annotation(old, "autonamed") == "true" and old["metadata"]["name"]
            metadata["name"] = kept or f"{urn.name}-{name_suffix(seed, 8)}"
            if metadata.get("annotations") is not UNKNOWN:
                metadata["annotations"] = {**metadata.get("annotations", {}), "pulumi.com/autonamed": "true"}
        if inputs["kind"] not in _CLUSTER_WIDE and (namespace := self._default_namespace()):
            metadata.setdefault("namespace", namespace)
        return inputs

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        if urn.token == RELEASE:
            return self._releases.diff(state, inputs)
        mutable = {kind for kind in ("ConfigMap", "Secret") if self._enabled(f"enable{kind}Mutable")}
        return diff.diff(state.inputs, inputs, _is_patch(urn), mutable)

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        if urn.token == RELEASE:
            return self._releases.write("install", "", inputs, options)
        if options.preview and (has_unknowns(inputs) or self._probed.exception()):
            return State("", inputs, inputs)
        objects = self._cluster()
        manager = annotation(inputs, "patchFieldManager") or _new_manager()
        applies = "name" in inputs["metadata"] and (_is_patch(urn) or self._enabled("upsertExistingObjects"))
        try:
            live = objects.create(inputs, manager if applies else None, options.preview)
        except (ApiError, Unreachable) as error:
            if options.preview and _hidden_by_preview(error):
                return State("", inputs, inputs)
            raise _failed(inputs, "created", error) from None
        if options.preview:
            return State("", _outputs(live, manager), inputs)
        return self._when_ready(live, manager, inputs, options)

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        if urn.token == RELEASE:
            return self._releases.write("upgrade", state.id, inputs, options)
        if options.preview and has_unknowns(inputs):
            return State(state.id, inputs, inputs)
        old_manager = state.outputs.get(MANAGER)
        manager = annotation(inputs, "patchFieldManager") or old_manager or _new_manager()
        body = _at(state.id, inputs)
        try:
            objects = self._cluster()
            if options.ignore_changes:
                body = reduce(partial(ownership.with_live, objects.get(body)), options.ignore_changes, body)
            live = (objects.apply if _is_patch(urn) else objects.update)(body, manager, options.preview)
            if old_manager and old_manager != manager and not options.preview:
                objects.release(body, old_manager)
        except (ApiError, Unreachable) as error:
            if isinstance(error, Unreachable) and options.preview:
                return State(state.id, state.outputs | inputs, inputs)
            raise _failed(body, "updated", error) from None
        if options.preview:
            return State(state.id, _outputs(live, manager), inputs)
        return self._when_ready(live, manager, inputs, options)

    def _when_ready(self, live: Properties, manager: str, inputs: Properties, options: Options) -> State:
        try:
            live = self._cluster().when_ready(inputs, live, options.timeout)
        except ProviderError as error:
            problem = "the Kubernetes API server reported that it failed to fully initialize or become live"
            state = State(identify(live), _outputs(live, manager), inputs)
            raise PartialFailure(
                f'resource "{state.id}" was written, but {problem}: {error}', state
            ) from None
        return State(identify(live), _outputs(live, manager), inputs)

    def read(self, urn: Urn, state: State) -> State | None:
        if urn.token == RELEASE:
            return self._releases.read(state)
        try:
            live = self._cluster().get(_at(state.id, _type_of(urn)))
        except Unreachable as error:
            if self._enabled("deleteUnreachable"):
                return None
            if self._enabled("skipUpdateUnreachable"):
                return state
            problem = "failed to read resource state due to unreachable cluster"
            raise ProviderError(f"{problem}: {error}") from None
        if live is None:
            return None
        before, after = _with_string_data(state.outputs), _with_string_data(live)
        inputs = refreshed(state.inputs, before, after, ordered=True) or ownership.importable(live)
        return State(identify(live), _outputs(live, state.outputs.get(MANAGER)), _conceal(inputs))

    def delete(self, urn: Urn, state: State, options: Options) -> None:
        if urn.token == RELEASE:
            self._releases.delete(state)
            return
        body = _at(state.id, _type_of(urn) | state.inputs)
        try:
            if _is_patch(urn):
                self._cluster().release(body, state.outputs[MANAGER])
            else:
                self._cluster().delete(body, options.timeout)
        except Unreachable as error:
            if not self._enabled("deleteUnreachable"):
                raise ProviderError(f"{error}\n{_FORGET_IT}") from None

    def invoke(self, token: str, arguments: Properties) -> Properties:
        if token != "kubernetes:yaml:decode":
            raise self.unsupported(token)
        return {"result": [document for document in YAML(typ="safe").load_all(arguments["text"]) if document]}

    @property
    def _releases(self) -> Releases:
        return Releases(self.engine, self._settings, self._cluster)

    def _enabled(self, name: str) -> bool:
        return settings.enabled(self._settings, name, self.engine)

    def _default_namespace(self) -> str | None:
        try:
            return self._settings.get("namespace") or active_context(self._settings, self.engine).namespace
        except ProviderError:
            return None

    def _cluster(self) -> Objects:
        return self._probed.result()

    def _probe(self) -> Objects:
        try:
            client = Client(active_context(self._settings, self.engine), self.engine)
        except ProviderError as error:
            raise Unreachable(error) from None
        client.probe()
        return Objects(client, self.engine, self._enabled("enablePatchForce"))


def _is_patch(urn: Urn) -> bool:
    return urn.token.endswith("Patch")


def _type_of(urn: Urn) -> Properties:
    _, api_version, kind = urn.token.split(":")
    return {"apiVersion": api_version.removeprefix("core/"), "kind": kind.removesuffix("Patch")}


def _at(id_: str, body: Properties) -> Properties:
    """The body, addressed to the object that exists. Only its id has a name that the server generated."""
    namespace, _, name = id_.rpartition("/")
    place = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {**body, "metadata": {**body.get("metadata", {}), **place}}


def _new_manager() -> str:
    return f"{ownership.CREATOR}-{os.urandom(4).hex()}"


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _hidden_by_preview(error: ApiError | Unreachable) -> bool:
    """The update itself may bring the cluster, the namespace or the definition, or free the name."""
    return isinstance(error, Unreachable) or error.status == 404 or error.reason == "AlreadyExists"


def _failed(body: Properties, verb: str, error: ProviderError) -> ProviderError:
    if isinstance(error, Unreachable):
        return error
    return ProviderError(
        f'resource "{identify(body)}" was not successfully {verb} by the Kubernetes API server: {error}'
    )


def _with_string_data(body: Properties) -> Properties:
    """A Secret as a program may have written it. The server keeps `stringData` only as `data`."""
    if body.get("kind") != "Secret":
        return body
    data = body.get("data", {})
    texts = {key: base64.b64decode(item).decode(errors="replace") for key, item in data.items()}
    return {**body, "stringData": texts}


def _outputs(live: Properties, manager: str | None) -> Properties:
    return _conceal(live) | ({MANAGER: manager} if manager else {})


def _conceal(body: Properties) -> Properties:
    if body.get("kind") != "Secret":
        return body
    return {key: Secret(item) if key in ("data", "stringData") else item for key, item in body.items()}
