"""Charts of our own, in place of those that are not at hand.

For the controllers that the sandbox knows, a stand-in has what decides where their pods run, which role they
get, and what must wait for them. For any other chart it is empty.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from eks_components.sandbox.definitions import definition
from eks_components.sandbox.providers.kubernetes.helm.charts import Chart
from eks_components.sandbox.providers.kubernetes.helm.values import merged, without_nulls
from eks_components.sandbox.providers.plugin import ProviderError
from eks_components.sandbox.providers.values import Properties, lookup

_NAME = "app.kubernetes.io/name"
_PLACEMENT = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "priorityClassName")
_KARPENTER_KINDS = [
    definition("karpenter.sh/v1", "NodePool"),
    definition("karpenter.sh/v1", "NodeClaim"),
    definition("karpenter.k8s.aws/v1", "EC2NodeClass"),
]


@dataclass
class _Contents:
    objects: list[Properties] = field(default_factory=list)
    crds: list[Properties] = field(default_factory=list)
    """Helm installs these once, and never upgrades or removes them."""


@dataclass(frozen=True)
class _Release:
    chart: Chart
    name: str
    namespace: str
    values: Properties

    @property
    def full_name(self) -> str:
        usual = self.name if self.chart.name in self.name else f"{self.name}-{self.chart.name}"
        return str(self.values.get("fullnameOverride") or usual)[:63].rstrip("-")

    @property
    def labels(self) -> dict[str, str]:
        return {_NAME: self.chart.name, "app.kubernetes.io/instance": self.name}

    def required(self, *path: str) -> str:
        if not (value := lookup(self.values, *path)):
            raise ProviderError(f"Chart cannot be installed without a valid {'.'.join(path)}!")
        return str(value)

    def item(self, api_version: str, kind: str, name: str = "", **fields: object) -> Properties:
        metadata = {"name": name or self.full_name, "labels": self.labels}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    def service(self, port: int, name: str = "") -> Properties:
        return self.item("v1", "Service", name, spec={"selector": self.labels, "ports": [{"port": port}]})

    def budget(self, spec: Properties) -> Properties:
        selector = {"matchLabels": self.labels}
        return self.item("policy/v1", "PodDisruptionBudget", spec={**spec, "selector": selector})

    def workload(
        self, replicas: object, account: Properties | None, container: Properties, defaults: Properties
    ) -> list[Properties]:
        """A Deployment and its service account."""
        values, account = without_nulls(merged(defaults, self.values)), account or {}
        creates = account.get("create", True)
        account_name = account.get("name") or (self.full_name if creates else "default")
        image = {"name": "controller", "image": f"stand-in/{self.chart.name}:{self.chart.version}"}
        pod = {key: values[key] for key in _PLACEMENT if values.get(key)}
        pod |= {"serviceAccountName": account_name, "containers": [without_nulls(image | container)]}
        metadata = {
            "labels": values.get("podLabels", {}) | self.labels,
            "annotations": values.get("podAnnotations", {}),
        }
        spec = {
            "replicas": replicas,
            "selector": {"matchLabels": self.labels},
            "strategy": values.get("strategy", {}),
            "template": {"metadata": metadata, "spec": pod},
        }
        service_account = self.item("v1", "ServiceAccount", account_name)
        service_account["metadata"]["annotations"] = account.get("annotations", {})
        return [*([service_account] if creates else []), self.item("apps/v1", "Deployment", spec=spec)]


def _karpenter(release: _Release) -> _Contents:
    values, own = release.values, {"labelSelector": {"matchLabels": release.labels}}
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    not_its_own = {"matchExpressions": [{"key": "karpenter.sh/nodepool", "operator": "DoesNotExist"}]}
    spread = {
        "maxSkew": 1,
        "topologyKey": "topology.kubernetes.io/zone",
        "whenUnsatisfiable": "DoNotSchedule",
    }
    defaults = {
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
        "affinity": {
            "nodeAffinity": {required: {"nodeSelectorTerms": [not_its_own]}},
            "podAntiAffinity": {required: [own | {"topologyKey": "kubernetes.io/hostname"}]},
        },
        "topologySpreadConstraints": [own | spread],
        "priorityClassName": "system-cluster-critical",
        "strategy": {"rollingUpdate": {"maxUnavailable": 1}},
    }
    env = {
        "KARPENTER_SERVICE": release.full_name,
        "CLUSTER_NAME": release.required("settings", "clusterName"),
    }
    container = {
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "resources": lookup(values, "controller", "resources"),
    }
    workload = release.workload(values.get("replicas", 2), values.get("serviceAccount"), container, defaults)
    return _Contents(
        [*workload, release.service(8080), release.budget({"maxUnavailable": 1})], _KARPENTER_KINDS
    )


def _load_balancer_controller(release: _Release) -> _Contents:
    values, service = release.values, "aws-load-balancer-webhook-service"
    class_name = values.get("ingressClass", "alb")
    container = {
        "args": [f"--cluster-name={release.required('clusterName')}", f"--ingress-class={class_name}"],
        "resources": values.get("resources"),
    }
    apart = {"labelSelector": {"matchLabels": release.labels}, "topologyKey": "kubernetes.io/hostname"}
    preferred = {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]
    }
    defaults: Properties = {"priorityClassName": "system-cluster-critical"}
    defaults |= {} if values.get("affinity") else {"affinity": {"podAntiAffinity": preferred}}
    objects = release.workload(
        values.get("replicaCount", 2), values.get("serviceAccount"), container, defaults
    )
    objects.append(release.service(443, service))
    if values.get("podDisruptionBudget") and values.get("replicaCount", 2) > 1:
        objects.append(release.budget(values["podDisruptionBudget"]))

    def webhooks(kind: str, name: str, path: str, group: str, resource: str, *verbs: str) -> Properties:
        rule = {"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource], "operations": verbs}
        others = {"key": _NAME, "operator": "NotIn", "values": [release.chart.name]}
        hook = {
            "name": f"{name}.elbv2.k8s.aws",
            "clientConfig": {"service": {"name": service, "namespace": release.namespace, "path": path}},
            "rules": [rule],
            "objectSelector": {"matchExpressions": [others]},
            "failurePolicy": "Fail",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        kind = f"{kind}WebhookConfiguration"
        return release.item(
            "admissionregistration.k8s.io/v1", kind, "aws-load-balancer-webhook", webhooks=[hook]
        )

    ingresses = ("/validate-networking-v1-ingress", "networking.k8s.io", "ingresses", "CREATE", "UPDATE")
    objects.append(webhooks("Validating", "vingress", *ingresses))
    if values.get("enableServiceMutatorWebhook", True):
        objects.append(webhooks("Mutating", "mservice", "/mutate-v1-service", "", "services", "CREATE"))
        if policy := lookup(values, "serviceMutatorWebhookConfig", "failurePolicy"):
            objects[-1]["webhooks"][0]["failurePolicy"] = policy
    if values.get("createIngressClassResource", True):
        spec = {"controller": "ingress.k8s.aws/alb"}
        objects.append(release.item("networking.k8s.io/v1", "IngressClass", class_name, spec=spec))
        if lookup(values, "ingressClassConfig", "default"):
            objects[-1]["metadata"]["annotations"] = {"ingressclass.kubernetes.io/is-default-class": "true"}
    crds = [
        definition("elbv2.k8s.aws/v1beta1", "IngressClassParams"),
        definition("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", namespaced=True),
    ]
    return _Contents(objects, crds)


def _cluster_autoscaler(release: _Release) -> _Contents:
    values = release.values
    account, container = lookup(values, "rbac", "serviceAccount"), {"resources": values.get("resources")}
    defaults = {"priorityClassName": "system-cluster-critical"}
    workload = release.workload(values.get("replicaCount", 1), account, container, defaults)
    return _Contents([*workload, release.service(8085), release.budget({"maxUnavailable": 1})])


_KNOWN: dict[str, Callable[[_Release], _Contents]] = {
    "aws-load-balancer-controller": _load_balancer_controller,
    "cluster-autoscaler": _cluster_autoscaler,
    "karpenter": _karpenter,
    "karpenter-crd": lambda _: _Contents(_KARPENTER_KINDS),
}


def describe(chart: Chart) -> str:
    return f"{chart.name} {chart.version}" + ("" if chart.name in _KNOWN else " (empty)")


def write(chart: Chart, inputs: Properties, directory: Path) -> Path:
    """The stand-in for this release, as a chart in `directory`."""
    release = _Release(chart, inputs["name"], inputs["namespace"], inputs.get("values", {}))
    try:
        contents = _KNOWN[chart.name](release) if chart.name in _KNOWN else _Contents()
    except (AttributeError, TypeError) as error:
        raise ProviderError(f"a value of the chart {chart.name} has the wrong type: {error}") from None
    files = {
        "Chart.yaml": json.dumps({"apiVersion": "v2", "name": chart.name, "version": chart.version}),
        # Read as a file, so that no value of the user's is taken for a template.
        "objects.yaml": "\n---\n".join(map(json.dumps, contents.objects)),
        "templates/objects.yaml": '{{ .Files.Get "objects.yaml" }}',
        **{f"crds/{index}.yaml": json.dumps(crd) for index, crd in enumerate(contents.crds)},
    }
    root = directory / "chart"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root
