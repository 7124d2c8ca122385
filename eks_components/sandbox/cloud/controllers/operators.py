"""Whether a controller runs, and what its pod may do in AWS."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from eks_components.sandbox.cloud.autoscaling.recipe import Member
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES
from eks_components.sandbox.cloud.eks.model import Cluster
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal, pods

_ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_AGENT = "eks-pod-identity-agent"


class Refused(Exception):
    """Why a controller cannot do its work now. It tries again after the next change."""


@dataclass(frozen=True)
class Operator:
    """A controller at work. `role` is None if it has no credentials."""

    cluster: Cluster
    role: Principal | None
    cluster_name: str
    """The one that it was told, and puts in its tags."""

    def require(self, *actions: str) -> None:
        if self.role is None:
            raise Refused("the controller's pod has no AWS credentials")
        if self.role.id and (missing := roles.lacks(self.cluster.region, self.role, {a: a for a in actions})):
            raise Refused(f"{self.role.arn} is not authorized to perform {', '.join(missing)}")

    def require_instance_tags(self, keys: Collection[str]) -> None:
        region, action = self.cluster.region, "ec2:RunInstances"
        if self.role and not roles.may_tag(region, self.role, action, region.arn("ec2", "instance/i"), keys):
            raise Refused(f"{self.role.arn} is not authorized to perform {action} with the class's tags")


def of_auto_mode(cluster: Cluster) -> Operator | None:
    """EKS runs these controllers itself, with the cluster's role."""
    return Operator(cluster, cluster.role, cluster.name) if cluster.auto_mode else None


class Operators:
    """A pod is wired to its credentials when it is made. What comes later reaches only later pods."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._wiring: dict[str, str] = {}  # By the pod's uid: the agent, a role's ARN, or nothing.

    def find(self, cluster_name_of: Callable[[Json], str | None]) -> Operator | None:
        """`cluster_name_of` knows the controller's container, and gives None for any other."""
        found = [
            Operator(self._cluster, self._role_of(pod), name)
            for pod in self._cluster.kube.pods()
            for container in pod["spec"]["containers"]
            if (name := cluster_name_of(container)) is not None and pods.serves(pod)
        ]
        return max(found, key=lambda operator: operator.role is not None, default=None)

    def _role_of(self, pod: Json) -> Principal | None:
        metadata, region = pod["metadata"], self._cluster.region
        account = (metadata["namespace"], pod["spec"].get("serviceAccountName", "default"))
        associations = self._cluster.associations.values()
        association = next(
            (a for a in associations if (a["namespace"], a["serviceAccount"]) == account), None
        )
        if metadata["uid"] not in self._wiring:
            in_time = association and metadata["uid"] not in association["OlderPods"]
            self._wiring[metadata["uid"]] = _AGENT if in_time else self._annotated_role(*account)
        wiring, node = self._wiring[metadata["uid"]], pod["spec"]["nodeName"]
        if wiring == _AGENT:
            if association is None or not self._has_agent(node):
                return None
            own = roles.find_principal(region, association["roleArn"])
            return own and roles.find_principal(region, association.get("targetRoleArn") or own.arn)
        if wiring:
            role, issuer = (
                roles.find_principal(region, wiring),
                self._cluster.record["identity"]["oidc"]["issuer"],
            )
            return role if role and roles.trusts_account(region, role, issuer, *account) else None
        return next(self._node_roles(node), None)

    def _annotated_role(self, namespace: str, name: str) -> str:
        account = self._cluster.kube.api.get(f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}") or {}
        return str(account.get("metadata", {}).get("annotations", {}).get(_ROLE_ANNOTATION, ""))

    def _has_agent(self, node: str) -> bool:
        """Auto Mode's nodes have it built in."""
        neighbours = (pod for pod in self._cluster.kube.pods() if pod["spec"].get("nodeName") == node)
        if any(pod["metadata"]["name"].startswith(_AGENT) and pods.serves(pod) for pod in neighbours):
            return True
        labels = (
            (self._cluster.kube.api.get(f"/api/v1/nodes/{node}") or {}).get("metadata", {}).get("labels", {})
        )
        return bool(labels.get("eks.amazonaws.com/compute-type") == "auto")

    def _node_roles(self, node: str) -> Iterator[Principal | None]:
        """A pod is two hops from its node's metadata service."""
        for instance in INSTANCES.of(self._cluster.region).values():
            hops = instance.data.get("MetadataOptions", {}).get("HttpPutResponseHopLimit", 2)
            if node in (instance.id, instance.dns_name) and isinstance(instance, Member) and hops > 1:
                yield instance.recipe.role
