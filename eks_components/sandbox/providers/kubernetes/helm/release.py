"""A release's life, as pulumi-kubernetes leads it."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ruamel.yaml import YAML

from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.environment import DIRECTORY_VARIABLE, Layout
from eks_components.sandbox.providers.kubernetes import diff
from eks_components.sandbox.providers.kubernetes.client import Unreachable
from eks_components.sandbox.providers.kubernetes.helm import charts, stand_ins, values
from eks_components.sandbox.providers.kubernetes.helm.program import Helm, HelmError, helm_for
from eks_components.sandbox.providers.kubernetes.kubeconfig import active_context
from eks_components.sandbox.providers.kubernetes.objects import Objects, identify
from eks_components.sandbox.providers.plugin import (
    Change,
    Diff,
    Engine,
    InvalidInputs,
    Options,
    PartialFailure,
    ProviderError,
    State,
    Urn,
    name_suffix,
)
from eks_components.sandbox.providers.values import UNKNOWN, Properties, has_unknowns

RELEASE = "kubernetes:helm.sh/v3:Release"

_TIMEOUT = 300
_SWITCHES = {
    "atomic": "--atomic",
    "renderSubchartNotes": "--render-subchart-notes",
    "takeOwnership": "--take-ownership",
}
_SWITCHES_OF = {
    "install": {
        "createNamespace": "--create-namespace",
        "disableOpenapiValidation": "--disable-openapi-validation",
        "disableWebhooks": "--no-hooks",
        "replace": "--replace",
        "skipCrds": "--skip-crds",
    },
    "upgrade": {
        "cleanupOnFail": "--cleanup-on-fail",
        "disableCRDHooks": "--no-hooks",
        "forceUpdate": "--force",
        "recreatePods": "--recreate-pods",
        "resetValues": "--reset-values",
        "reuseValues": "--reuse-values",
    },
}


class Releases:
    def __init__(self, engine: Engine, settings: Properties, cluster: Callable[[], Objects]) -> None:
        """`cluster` raises if the provider's one probe failed."""
        self._engine = engine
        self._settings = settings
        self._cluster = cluster

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes, namespace: str) -> Properties:
        inputs = {key: value for key, value in new.items() if value is not None and key != "compat"}
        inputs["name"] = inputs.get("name") or old.get("name") or f"{urn.name}-{name_suffix(seed, 8)}"
        inputs["namespace"] = inputs.get("namespace") or namespace
        files, own = inputs.pop("valueYamlFiles", []), inputs.get("values", {})
        unknown = own is UNKNOWN or has_unknowns(files)
        inputs["values"] = (
            UNKNOWN if unknown else values.merged(values.of_files(files, self._engine.cwd), own)
        )
        if has_unknowns([inputs.get(key) for key in ("chart", "version", "repositoryOpts")]):
            return inputs
        with helm_for(self._engine) as helm:
            try:
                chart = charts.find(inputs, helm, self._engine)
            except ProviderError as error:
                advice = "check the chart name and repository configuration."
                raise InvalidInputs((("chart",), f"{error}; {advice}")) from None
        # So a local chart is upgraded when its version changes, and not when only its templates do.
        return inputs | {"version": chart.version}

    def diff(self, state: State, inputs: Properties) -> Diff:
        live = state.inputs | {
            key: state.outputs[key] for key in ("version", "values") if key in state.outputs
        }
        return Diff(
            [
                Change.between(path, before, after, path in (("name",), ("namespace",)))
                for path, before, after in diff.differences(live, inputs, ())
            ]
        )

    def write(self, verb: str, id_: str, inputs: Properties, options: Options) -> State:
        """`verb` is install or upgrade."""
        if options.preview:
            return State(id_, inputs | {"status": UNKNOWN, "resourceNames": UNKNOWN}, inputs)
        with self._helm("create" if verb == "install" else "update") as helm:
            before = _status(helm, inputs) if verb == "upgrade" else None
            revision = before["version"] + 1 if before else 1
            file = helm.directory / "values.json"
            file.write_text(json.dumps(inputs["values"], ensure_ascii=False), encoding="utf-8")
            arguments = [
                f"--values={file}",
                *_flags(verb, inputs),
                "--",
                inputs["name"],
                self._chart(helm, inputs),
            ]
            try:
                return _state(
                    inputs, json.loads(helm.run(verb, *arguments, gives_up=self._wait(inputs, revision)))
                )
            except HelmError as error:
                after = None if "cannot re-use a name" in str(error) else _status(helm, inputs)
                if after is None or after == before:
                    raise
                state = _state(inputs, after)
                problem = "was created, but failed" if verb == "install" else "failed"
                raise PartialFailure(
                    f'Helm release "{state.id}" {problem} to initialize completely. '
                    f"Use Helm CLI to investigate: {error}{self._waiting_pods(inputs)}",
                    state,
                ) from None

    def read(self, state: State) -> State | None:
        namespace, _, name = state.id.rpartition("/")
        inputs = state.inputs or {"name": name, "namespace": namespace or "default"}
        with self._helm("read") as helm:
            if (record := _status(helm, inputs)) is None:
                return None
            metadata = json.loads(helm.run("get", "metadata", _place(inputs), "--output=json", "--", name))
        found = _state(inputs, record | {"chart": {"metadata": metadata | {"name": metadata["chart"]}}})
        imported = {"chart": metadata["chart"], **{key: found.outputs[key] for key in ("version", "values")}}
        return State(found.id, imported | found.outputs, state.inputs or imported | inputs)

    def delete(self, state: State) -> None:
        inputs = state.inputs
        waits = ["--wait", _timeout(inputs)] if inputs.get("atomic") or not inputs.get("skipAwait") else []
        with self._helm("delete") as helm:
            gives_up = self._wait(inputs, state.outputs["status"]["revision"])
            helm.run("uninstall", _place(inputs), *waits, "--", inputs["name"], gives_up=gives_up)

    @contextmanager
    def _helm(self, verb: str) -> Iterator[Helm]:
        try:
            self._cluster()
        except Unreachable as error:  # Whatever `deleteUnreachable` says.
            raise ProviderError(f"can't {verb} Helm Release with unreachable cluster: {error}") from None
        context = active_context(self._settings, self._engine)
        kubeconfig = {
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": context.cluster}],
            "users": [{"name": "only", "user": context.user}],
        }
        with helm_for(self._engine, kubeconfig) as helm:
            yield helm

    def _chart(self, helm: Helm, inputs: Properties) -> Path:
        chart = charts.find(inputs, helm, self._engine)
        if chart.path:
            return chart.path
        with Layout(Path(self._engine.env[DIRECTORY_VARIABLE])).stand_ins.open("a", encoding="utf-8") as file:
            file.write(f"{stand_ins.describe(chart)}\n")
        return stand_ins.write(chart, inputs, helm.directory)

    def _wait(self, inputs: Properties, revision: int) -> Callable[[], bool]:
        """Whether helm has waited in vain. The time counts from when it has recorded what it is doing."""
        name = f"sh.helm.release.v1.{inputs['name']}.v{revision}"
        record = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": inputs["namespace"]},
        }
        cloud, since = CloudClient(self._engine.env["AWS_ENDPOINT_URL"]), 0.0

        def gives_up() -> bool:
            nonlocal since
            if since:
                return cloud.out_of_patience(time.monotonic() - since)
            with suppress(ProviderError):
                status = (
                    (self._cluster().get(record) or {})
                    .get("metadata", {})
                    .get("labels", {})
                    .get("status", "")
                )
                since = time.monotonic() if status.startswith(("pending", "uninstalling")) else 0.0
            return False

        return gives_up

    def _waiting_pods(self, inputs: Properties) -> str:
        """helm says only that it ran out of time, and the cluster is gone before anyone could look."""
        pods = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "", "namespace": inputs["namespace"]}}
        reasons = [
            f"\n{identify(pod)}: {condition['message']}"
            for pod in (self._cluster().get(pods) or {}).get("items", ())
            for condition in pod["status"].get("conditions", ())
            if condition["status"] == "False" and condition.get("message")
        ]
        return "".join(reasons[:5])


def _place(inputs: Properties) -> str:
    return f"--namespace={inputs['namespace']}"


def _timeout(inputs: Properties) -> str:
    return f"--timeout={inputs.get('timeout') or _TIMEOUT}s"


def _flags(verb: str, inputs: Properties) -> list[str]:
    flags = [flag for key, flag in (_SWITCHES | _SWITCHES_OF[verb]).items() if inputs.get(key)]
    if not inputs.get("skipAwait"):
        flags += ["--wait", "--wait-for-jobs"] if inputs.get("waitForJobs") else ["--wait"]
    texts = {"description": "--description", "postrender": "--post-renderer"}
    flags += [f"{flag}={inputs[key]}" for key, flag in texts.items() if inputs.get(key)]
    if verb == "upgrade":
        flags.append(f"--history-max={inputs.get('maxHistory', 0)}")
    return [*flags, _place(inputs), _timeout(inputs), "--output=json"]


def _status(helm: Helm, inputs: Properties) -> Properties | None:
    try:
        return dict(json.loads(helm.run("status", _place(inputs), "--output=json", "--", inputs["name"])))
    except HelmError as error:
        if "release: not found" in str(error) or "release name is invalid" in str(error):
            return None
        raise


def _state(inputs: Properties, record: Properties) -> State:
    """`helm status` leaves the chart out of the record."""
    chart = record.get("chart", {}).get("metadata", {})
    version = chart.get("version", inputs.get("version"))
    names = defaultdict(list)
    for item in filter(None, YAML(typ="base").load_all(record.get("manifest", ""))):
        group = item["apiVersion"].rpartition("/")[0]
        names[f"{item['kind']}.{group}".rstrip(".") + f"/{item['apiVersion']}"].append(identify(item))
    status = {
        "name": record["name"],
        "namespace": record["namespace"],
        "revision": record["version"],
        "status": record["info"]["status"],
        "chart": chart.get("name", inputs.get("chart")),
        "version": version,
        "appVersion": chart.get("appVersion", ""),
    }
    live = {"version": version, "values": values.merged(inputs.get("values", {}), record.get("config") or {})}
    outputs = inputs | live | {"status": status, "resourceNames": dict(names)}
    return State(f"{record['namespace']}/{record['name']}", outputs, inputs)
