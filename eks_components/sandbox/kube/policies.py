"""EKS access policies. As on EKS, the API server asks about them when RBAC has not allowed a request."""

import json
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import partial

from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.model import AccessPolicy, Json
from eks_components.sandbox.loopback import JsonCall, Server

CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy"

_READ = ["get", "list", "watch"]
_SECRETS = {"apiGroups": [""], "resources": ["secrets"]}
_FIXED_RULES: dict[str, list[Json]] = {
    CLUSTER_ADMIN: [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}],
    "AmazonEKSAdminViewPolicy": [{"apiGroups": ["*"], "resources": ["*"], "verbs": _READ}],
    "AmazonEKSSecretReaderPolicy": [_SECRETS | {"verbs": _READ}],
    "AmazonEKSSecretAdminPolicy": [_SECRETS | {"verbs": ["*"]}],
}
# Kubernetes' own roles for people, each of which includes the one before.
_LADDER = {"view": "AmazonEKSViewPolicy", "edit": "AmazonEKSEditPolicy", "admin": "AmazonEKSAdminPolicy"}
# For AWS's own controllers and nodes: these can be associated, and grant nothing here.
_SERVICE_POLICIES = (
    "AmazonEKSACKPolicy",
    "AmazonEKSArgoCDClusterPolicy",
    "AmazonEKSArgoCDPolicy",
    "AmazonEKSAutoNodePolicy",
    "AmazonEKSBlockStoragePolicy",
    "AmazonEKSComputePolicy",
    "AmazonEKSHybridPolicy",
    "AmazonEKSKROPolicy",
    "AmazonEKSLoadBalancingPolicy",
    "AmazonEKSNetworkingPolicy",
    "AmazonEMRJobPolicy",
)
ACCESS_POLICIES = tuple(sorted([*_FIXED_RULES, *_LADDER.values(), *_SERVICE_POLICIES]))

_EXTRA = "access-policies"
_CLUSTER_ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles"


def header_for(policies: Iterable[AccessPolicy]) -> tuple[str, str]:
    """The request header in which a caller's policies reach `Authorizer`, by way of the API server."""
    return f"X-Remote-Extra-{_EXTRA}", json.dumps([[policy.name, policy.namespaces] for policy in policies])


class Authorizer:
    def __init__(self) -> None:
        self._rules = dict(_FIXED_RULES)
        self._server = Server(partial(JsonCall, self._reviewed))
        self.url = f"http://{self._server.address}"

    def aggregate_roles(self, api: Api) -> None:
        """Fill the roles view, edit and admin, as the controller manager would, and learn their rules."""
        rules: list[Json] = []
        for role, policy in _LADDER.items():
            rules = rules + api.request("GET", f"{_CLUSTER_ROLES}/system:aggregate-to-{role}")["rules"]
            api.patch(f"{_CLUSTER_ROLES}/{role}", {"rules": rules})
            self._rules[policy] = rules

    def grants(self, policies: Iterable[AccessPolicy], request: Json | None) -> bool:
        """`request` holds a review's resource attributes, or is None for a path such as /metrics."""
        if request is None:
            return any(policy.name == CLUSTER_ADMIN and policy.namespaces is None for policy in policies)
        return any(
            _covers(rule, request)
            for policy in policies
            if _in_scope(request, policy.namespaces)
            for rule in self._rules.get(policy.name, ())
        )

    def close(self) -> None:
        self._server.close()

    def _reviewed(self, review: Json) -> Json:
        spec = review["spec"]
        policies = [AccessPolicy(*pair) for pair in json.loads(spec.get("extra", {}).get(_EXTRA, ["[]"])[0])]
        return review | {"status": {"allowed": self.grants(policies, spec.get("resourceAttributes"))}}


def _in_scope(request: Json, namespaces: Sequence[str] | None) -> bool:
    if namespaces is None:
        return True
    namespace = request.get("namespace", "")
    return bool(namespace) and any(fnmatchcase(namespace, pattern) for pattern in namespaces)


def _covers(rule: Json, request: Json) -> bool:
    resource = "/".join(filter(None, (request.get("resource"), request.get("subresource"))))
    asked = {"verbs": request.get("verb"), "apiGroups": request.get("group", ""), "resources": resource}
    return all(value in rule[key] or "*" in rule[key] for key, value in asked.items())
