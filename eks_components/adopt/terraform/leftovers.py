"""What is not adopted: safe to destroy, or in use. In doubt, it is in use."""

from dataclasses import dataclass

from eks_components.adopt.terraform.references import identifiers, references
from eks_components.adopt.terraform.sharing import IN_KUBERNETES, ONLY_IN_TERRAFORM, PART_OF
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover

_NETWORK = (
    "aws_default_",
    "aws_egress_only_",
    "aws_eip",
    "aws_internet_gateway",
    "aws_nat_gateway",
    "aws_network_acl",
    "aws_route",
    "aws_subnet",
    "aws_vpc",
)


@dataclass(frozen=True)
class Leftovers:
    """Each with its reason."""

    safe: dict[Resource, str]
    in_use: dict[Resource, str]


def leftovers(takeover: Takeover, forgotten: set[Resource]) -> Leftovers:
    """`forgotten` are those whose code goes."""
    adopted = set(takeover.adopted)
    left = [r for r in takeover.state.resources if r.managed and r not in adopted]
    safe = {}
    # While its code is there, a destroy would take what depends on it, and run its provisioners.
    for resource in filter(forgotten.__contains__, left):
        if resource.type == "time_sleep":
            safe[resource] = "it is only a pause in Terraform's own run"
        elif resource.type in ("null_resource", "terraform_data"):
            safe[resource] = "it exists only in Terraform's state, and its code goes"
    judge = _Judge(takeover, left)
    return Leftovers(safe, {resource: judge.reason(resource) for resource in left if resource not in safe})


class _Judge:
    def __init__(self, takeover: Takeover, left: list[Resource]) -> None:
        self._takeover, self._adopted = takeover, set(takeover.adopted)
        self._by_name = {name: r for r in (*left, *takeover.adopted) for name in identifiers([r])}
        if primary := takeover.primary_security_group_id:
            self._by_name[primary] = takeover.cluster
        self._network = _network(takeover, left)

    def reason(self, resource: Resource) -> str:
        takeover, users = self._takeover, self._takeover.naming_it(resource)
        if resource in takeover.shared:
            others = [
                user.address for user in users if user not in self._adopted and user.type not in PART_OF
            ]
            return "something else uses it too" + (f", such as {others[0]}" if others else ", or may")
        if resource in takeover.reasons:
            return takeover.reasons[resource]
        if resource in self._network:
            return "it is part of the cluster's network"
        if resource.type.startswith(IN_KUBERNETES):
            return "it is in Kubernetes, where nothing is imported. It keeps running"
        if resource.type.startswith(ONLY_IN_TERRAFORM):
            return "other code may rest on its value, or run when it is destroyed"
        if whole := self._by_name.get(resource.text(PART_OF.get(resource.type, "")) or ""):
            return f"it is part of {whole.address}" + (", but no setting gives it" * (whole in self._adopted))
        if user := next((user for user in users if user in self._adopted), None):
            return f"{user.address} names it"
        named = (self._by_name.get(name) for name in sorted(references([resource])))
        if ours := next((each for each in named if each in self._adopted), None):
            return f"it names {ours.address}"
        if resource.values.get("cluster_name") == takeover.name and takeover.is_near(resource):
            return "it belongs to the cluster, but no setting gives it"
        if users:
            return f"{users[0].address} names it"
        return "the state does not tie it to this cluster, nor show that nothing needs it"


def _network(takeover: Takeover, left: list[Resource]) -> set[Resource]:
    """The cluster's VPC, and all of a network's kinds that hangs on it."""
    names = {
        resource: identifiers([resource]) | references([resource])
        for resource in left
        if resource.type.startswith(_NETWORK) and not resource.type.startswith(("aws_route53", "aws_vpc_sec"))
    }
    vpc = takeover.cluster.block("vpc_config")
    known, found = {vpc.required("vpc_id"), *vpc.texts("subnet_ids")}, set[Resource]()
    while reached := {r for r in names if r not in found and names[r] & known}:
        found |= reached
        known.update(*(names[resource] for resource in reached))
    return found
