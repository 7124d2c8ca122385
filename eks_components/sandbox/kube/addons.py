"""A cluster's add-ons, and their objects as far as they decide where an add-on's pods can run."""

from eks_components.sandbox.definitions import definition
from eks_components.sandbox.kube.api import Api, path_of
from eks_components.sandbox.kube.model import AddonHealth, ClusterSettings, Json
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE

# The DaemonSets that give nodes their network.
CNI_PLUGINS = frozenset({"aws-node", "antrea-agent", "calico-node", "cilium", "kube-flannel-ds", "weave-net"})

_DEFAULTS = ("vpc-cni", "kube-proxy", "coredns")
_HOSTNAME = "kubernetes.io/hostname"
_LINUX = {"kubernetes.io/os": "linux"}
_CRITICAL = [{"key": "CriticalAddonsOnly", "operator": "Exists"}]
_DAEMON_SETS = {
    "aws-ebs-csi-driver": "ebs-csi-node",
    "aws-efs-csi-driver": "efs-csi-node",
    "aws-guardduty-agent": "aws-guardduty-agent",
    "aws-mountpoint-s3-csi-driver": "s3-csi-node",
    "aws-network-flow-monitoring-agent": "aws-network-flow-monitor-agent",
    "eks-node-monitoring-agent": "eks-node-monitoring-agent",
    "eks-pod-identity-agent": "eks-pod-identity-agent",
    "kube-proxy": "kube-proxy",
    "vpc-cni": "aws-node",
}
_CONTROLLERS = {"aws-ebs-csi-driver": "ebs-csi-controller", "aws-efs-csi-driver": "efs-csi-controller"}
_BUDGETED = ("coredns", "ebs-csi-controller")
_REQUESTS = {
    "coredns": {"cpu": "100m", "memory": "70Mi"},
    "kube-proxy": {"cpu": "100m"},
    "vpc-cni": {"cpu": "50m"},
}
_ENI_CONFIG = definition("crd.k8s.amazonaws.com/v1alpha1", "ENIConfig")
_WITH_A_SERVICE = ("cert-manager", "external-dns", "metrics-server")
_CERT_MANAGER = "cert-manager.io"
_CERT_MANAGER_KINDS = [
    definition(f"{_CERT_MANAGER}/v1", kind, namespaced=kind != "ClusterIssuer")
    for kind in ("Certificate", "CertificateRequest", "ClusterIssuer", "Issuer")
]


class Addons:
    def __init__(self, api: Api, settings: ClusterSettings) -> None:
        self.self_managed = set(_DEFAULTS if settings.bootstrap_addons else ())
        """Those whose objects are in the cluster, and that EKS does not manage."""
        self._api = api
        self._settings = settings
        self._objects: dict[str, list[Json]] = {}

    def bootstrap(self) -> None:
        for name in sorted(self.self_managed):
            self._apply(name, "default", {}, "kube-system")

    def install(self, name: str, version: str, configuration: Json, namespace: str) -> None:
        """Raises ApiError if a webhook refuses one of its objects."""
        if namespace != "kube-system":  # It stays when the add-on goes.
            self._api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, "eks")
        self._apply(name, version, configuration, namespace)
        self.self_managed.discard(name)

    def remove(self, name: str, preserve: bool) -> None:
        if preserve:
            self.self_managed.add(name)
            return
        for item in self._objects.pop(name, ()):
            self._api.delete(path_of(item))

    def has_deployment(self, name: str) -> bool:
        return any(item["kind"] == "Deployment" for item in self._objects.get(name, ()))

    def health(self, name: str) -> AddonHealth:
        for item in self._objects.get(name, ()):
            if item["kind"] == "Deployment":
                ready = (self._api.get(path_of(item)) or {}).get("status", {}).get("readyReplicas", 0)
                if ready < (wanted := item["spec"]["replicas"]):
                    what = f"{ready} of {wanted} pods of {item['metadata']['name']} are running"
                    return AddonHealth(False, f"{what}: no Ready node or Fargate profile takes the others")
        return AddonHealth(True)

    def _apply(self, name: str, version: str, configuration: Json, namespace: str) -> None:
        old = self._objects.get(name, [])
        self._objects[name] = new = _manifests(name, version, configuration, self._settings)
        if name == "cert-manager":
            new += [*_CERT_MANAGER_KINDS, _webhook_of_cert_manager(namespace)]
        for item in new:
            if "namespace" in item["metadata"]:
                item["metadata"]["namespace"] = namespace
            self._api.apply(item, "eks")
        for path in set(map(path_of, old)) - set(map(path_of, new)):
            self._api.delete(path)


def _manifests(name: str, version: str, configuration: Json, settings: ClusterSettings) -> list[Json]:
    """An add-on that is not known to be only a DaemonSet is taken to have a Deployment."""
    requests = _REQUESTS.get(name, {}) | configuration.get("resources", {}).get("requests", {})
    container = {"name": name, "image": f"eks/{name}:{version}", "resources": {"requests": requests}}
    items = []
    if name in _DAEMON_SETS:
        env = configuration.get("env", {})
        variables = [{"name": key, "value": str(value)} for key, value in env.items()]
        items.append(_daemon_set(_DAEMON_SETS[name], container | {"env": variables}))
    if name in _CONTROLLERS:
        items += _deployment(_CONTROLLERS[name], container, configuration.get("controller", {}))
    if not items:
        items += _deployment(name, container, configuration)
    if name == "coredns":
        ports = [{"name": "dns", "port": 53, "protocol": "UDP"}]
        spec = {"clusterIP": settings.dns_ip, "selector": _labels(name), "ports": ports}
        items.append(_object("v1", "Service", "kube-dns") | {"spec": spec})
    if name in _WITH_A_SERVICE:
        items.append(
            _object("v1", "Service", name) | {"spec": {"selector": _labels(name), "ports": [{"port": 443}]}}
        )
    if name == "vpc-cni":
        data = {"enable-windows-ipam": str(configuration.get("enableWindowsIpam", "false")).lower()}
        items += [_object("v1", "ConfigMap", "amazon-vpc-cni") | {"data": data}, _ENI_CONFIG]
    return items


def _webhook_of_cert_manager(namespace: str) -> Json:
    rule = {"apiGroups": [_CERT_MANAGER], "apiVersions": ["v1"], "resources": ["*/*"]}
    hook = {
        "name": f"webhook.{_CERT_MANAGER}",
        "clientConfig": {"service": {"namespace": namespace, "name": "cert-manager", "path": "/validate"}},
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return kind | {"metadata": {"name": "cert-manager-webhook"}, "webhooks": [hook]}


def delegates_prefixes(daemon_set: Json) -> bool:
    variables = daemon_set["spec"]["template"]["spec"]["containers"][0].get("env", ())
    return {"name": "ENABLE_PREFIX_DELEGATION", "value": "true"} in variables


def _labels(name: str) -> dict[str, str]:
    if name == "coredns":
        return {"k8s-app": "kube-dns", "eks.amazonaws.com/component": name}
    return {"k8s-app": name, "app.kubernetes.io/name": name}


def _object(api_version: str, kind: str, name: str) -> Json:
    metadata = {"name": name, "namespace": "kube-system", "labels": _labels(name)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def _workload(kind: str, name: str, pod_spec: Json, annotations: Json, **spec: object) -> Json:
    template = {"metadata": {"labels": _labels(name), "annotations": annotations}, "spec": pod_spec}
    selector = {"matchLabels": _labels(name)}
    return _object("apps/v1", kind, name) | {"spec": {"selector": selector, "template": template, **spec}}


def _daemon_set(name: str, container: Json) -> Json:
    own_networking = {"key": COMPUTE_TYPE, "operator": "NotIn", "values": ["fargate", "auto"]}
    required = {"nodeSelectorTerms": [{"matchExpressions": [own_networking]}]}
    pod_spec = {
        "containers": [container],
        "nodeSelector": _LINUX,
        "priorityClassName": "system-node-critical",
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
    }
    strategy = {"rollingUpdate": {"maxUnavailable": "10%"}}
    return _workload("DaemonSet", name, pod_spec, {}, updateStrategy=strategy)


def _deployment(name: str, container: Json, values: Json) -> list[Json]:
    """With its disruption budget, if it has one."""
    selector = {"matchLabels": _labels(name)}
    apart = {"weight": 100, "podAffinityTerm": {"labelSelector": selector, "topologyKey": _HOSTNAME}}
    spread = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [apart]}}
    pod_spec = {
        "containers": [container],
        "nodeSelector": _LINUX | values.get("nodeSelector", {}),
        "priorityClassName": "system-cluster-critical",
        "tolerations": values.get("tolerations", _CRITICAL),
        "affinity": values.get("affinity", spread),
    }
    annotations = {COMPUTE_TYPE: values["computeType"].lower()} if "computeType" in values else {}
    replicas = values.get("replicaCount", values.get("replicas", 1 if name == "external-dns" else 2))
    strategy = {"rollingUpdate": {"maxUnavailable": 1}}
    items = [_workload("Deployment", name, pod_spec, annotations, replicas=replicas, strategy=strategy)]
    budget = values.get("podDisruptionBudget", {})
    if name in _BUDGETED and budget.get("enabled", True):
        limit = {key: budget[key] for key in ("minAvailable", "maxUnavailable") if key in budget}
        spec = {"selector": selector, **(limit or {"maxUnavailable": 1})}
        items.append(_object("policy/v1", "PodDisruptionBudget", name) | {"spec": spec})
    return items
