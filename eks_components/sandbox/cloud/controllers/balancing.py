"""The load balancer controller: a balancer, target groups and security groups for each exposure."""

import re
from dataclasses import dataclass, field
from typing import Any

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers import elb, exposures
from eks_components.sandbox.cloud.controllers.exposures import Dialect, Exposure
from eks_components.sandbox.cloud.controllers.objects import Objects, digest, finalizers_of
from eks_components.sandbox.cloud.controllers.operators import Operator, Refused
from eks_components.sandbox.cloud.ec2 import network, security_groups
from eks_components.sandbox.cloud.ec2.tables import GROUPS
from eks_components.sandbox.cloud.eks.model import Cluster

_TO_CREATE = (
    "ec2:CreateSecurityGroup",
    f"{elb.SERVICE}:CreateTargetGroup",
    f"{elb.SERVICE}:CreateLoadBalancer",
)
_TO_DELETE = (
    "ec2:DeleteSecurityGroup",
    f"{elb.SERVICE}:DeleteTargetGroup",
    f"{elb.SERVICE}:DeleteLoadBalancer",
)


def cluster_name_of(container: Json) -> str | None:
    """The controller's `--cluster-name`; None for any other container."""
    if "aws-load-balancer-controller" not in container["image"] + container["name"]:
        return None
    return dict(argument.partition("=")[::2] for argument in container.get("args", ())).get("--cluster-name")


@dataclass
class _Made:
    balancer: elb.Balancer
    members: set[str] = field(default_factory=set)
    """Their uids."""


class Balancing:
    def __init__(self, cluster: Cluster, objects: Objects, dialect: Dialect) -> None:
        self._cluster, self._region = cluster, cluster.region
        self._objects = objects
        self._dialect = dialect
        self._made: dict[tuple[str, str], _Made] = {}
        self._backend_group = ""  # One for all the balancers, which goes with the last.

    def reconcile(self, operator: Operator, services: list[Json]) -> None:
        ingresses = self._objects.all("networking.k8s.io/v1", "Ingress")
        wanted = [
            *exposures.of_ingresses(self._dialect, ingresses, self._objects),
            *exposures.of_services(self._dialect, services, self._cluster.auto_mode),
        ]
        for exposure in wanted:
            try:
                self._provide(operator, exposure)
            except Refused as why:
                for member in exposure.members:
                    self._objects.warn(member, f"Failed deploy model due to {why}")
        keys = {(exposure.kind, exposure.stack) for exposure in wanted}
        held = {(member["metadata"]["uid"], each.finalizer) for each in wanted for member in each.members}
        ours = re.compile(rf"(group\.ingress|ingress|service)\.{re.escape(self._dialect.domain)}/.+")
        # Only a finalizer tells the controller to clean up. Take it off, and all stays.
        for item in (*ingresses, *services):
            uid = item["metadata"]["uid"]
            for finalizer in filter(ours.fullmatch, finalizers_of(item)):
                if (uid, finalizer) not in held:
                    stale = [
                        key for key, made in self._made.items() if uid in made.members and key not in keys
                    ]
                    self._withdraw(operator, item, finalizer, stale)

    def _withdraw(self, operator: Operator, item: Json, finalizer: str, stale: list[tuple[str, str]]) -> None:
        try:
            operator.require(*_TO_DELETE if stale else ())
        except Refused as why:
            self._objects.warn(item, f"Failed to clean up due to {why}")
            return
        for key in stale:
            self._remove(key)
        self._objects.release(item, finalizer)

    def remove_all(self) -> None:
        for key in list(self._made):
            self._remove(key)

    def _provide(self, operator: Operator, exposure: Exposure) -> None:
        for member in exposure.members:
            self._objects.hold(member, exposure.finalizer)
        key = (exposure.kind, exposure.stack)
        old = self._made.get(key)
        if not (
            old
            and old.balancer.scheme == exposure.scheme
            and old.balancer.arn in elb.BALANCERS.of(self._region)
        ):
            operator.require(*_TO_CREATE, *(_TO_DELETE if old else ()))
            subnets = self._subnets(operator, exposure)
            if old:
                self._remove(key)
            self._made[key] = _Made(self._new_balancer(operator, exposure, subnets))
        made = self._made[key]
        made.members |= {member["metadata"]["uid"] for member in exposure.members}
        self._set_target_groups(made.balancer, exposure.backends)
        for member in exposure.members:
            self._objects.set_status(member, loadBalancer={"ingress": [{"hostname": made.balancer.host}]})

    def _subnets(self, operator: Operator, exposure: Exposure) -> list[str]:
        """One in each zone: those that are named, else those with the role's tag, else by their routes."""
        region, is_public = self._region, exposure.scheme == "internet-facing"
        role = f"kubernetes.io/role/{'elb' if is_public else 'internal-elb'}"

        def tags(subnet: Any) -> dict[str, str]:
            return dict(region.ec2.tags.get(subnet.id, {}))

        def is_anothers(subnet: Any) -> bool:
            owners = [
                key.rpartition("/")[2] for key in tags(subnet) if key.startswith("kubernetes.io/cluster/")
            ]
            return bool(owners) and operator.cluster_name not in owners

        subnets = [s for s in region.ec2.describe_subnets() if s.vpc_id == self._cluster.vpc["vpcId"]]
        if exposure.subnets:
            subnets = [s for s in subnets if {s.id, tags(s).get("Name")} & set(exposure.subnets)]
        else:
            tagged = [s for s in subnets if tags(s).get(role) in ("1", "")]
            routed = [s for s in subnets if (network.way_out(region, s) == "internet") == is_public]
            # Auto Mode goes by tags alone. Those of a seeded subnet are not known here.
            seeded = [s for s in routed if f"subnet {s.id} in {region.name}" in region.cloud.seeded]
            candidates = tagged or (routed if self._dialect is exposures.CHART else seeded)
            subnets = [s for s in candidates if not is_anothers(s)]
        by_zone = {s.availability_zone: str(s.id) for s in sorted(subnets, key=lambda s: s.id, reverse=True)}
        if len(by_zone) < (least := 2 if exposure.kind == "ingress" else 1):
            raise Refused(
                f"couldn't auto-discover subnets: {role} needs {least} zones, and has {len(by_zone)}"
            )
        return sorted(by_zone.values())

    def _new_balancer(self, operator: Operator, exposure: Exposure, subnets: list[str]) -> elb.Balancer:
        region, vpc, is_alb = self._region, self._cluster.vpc["vpcId"], exposure.kind == "ingress"
        owner = {self._dialect.cluster_tag: operator.cluster_name}
        tags = owner | {f"{exposure.kind}.{self._dialect.domain}/stack": exposure.stack}
        name = _name(exposure.stack, [self._cluster.record["endpoint"], exposure.kind, exposure.scheme])
        if self._backend_group not in GROUPS.of(region):
            shared = f"k8s-traffic-{digest(self._cluster.record['endpoint'] + self._dialect.domain)}"
            self._backend_group = security_groups.add_group(
                region, shared, "[k8s] Shared backend", vpc, owner
            )
        groups = [
            security_groups.add_group(region, name, "[k8s] Managed for a balancer", vpc, tags),
            self._backend_group,
        ]
        balancer = elb.Balancer(
            arn=region.arn(
                elb.SERVICE, f"loadbalancer/{'app' if is_alb else 'net'}/{name}/{digest(groups, 16)}"
            ),
            name=name,
            type="application" if is_alb else "network",
            scheme=exposure.scheme,
            host=address(name, region.name),
            vpc_id=vpc,
            subnet_ids=subnets,
            security_groups=groups,
            tags=tags,
        )
        elb.add_balancer(region, balancer)
        return balancer

    def _set_target_groups(self, balancer: elb.Balancer, backends: set[str]) -> None:
        groups = elb.TARGET_GROUPS.of(self._region)
        for arn in [arn for arn, group in groups.items() if group.balancer_arn == balancer.arn]:
            del groups[arn]
        for name in (_name(backend, balancer.arn) for backend in sorted(backends)):
            arn = self._region.arn(elb.SERVICE, f"targetgroup/{name}/{digest(name, 16)}")
            groups[arn] = elb.TargetGroup(arn, name, balancer.vpc_id, balancer.arn, balancer.tags)

    def _remove(self, key: tuple[str, str]) -> None:
        balancer = self._made.pop(key).balancer
        elb.remove_balancer(self._region, balancer.arn)
        self._set_target_groups(balancer, set())
        for id_ in balancer.security_groups:
            if id_ in GROUPS.of(self._region) and not any(security_groups.users(self._region, id_)):
                security_groups.remove_group(self._region, id_)


def _name(stack: str, salt: object) -> str:
    words = [re.sub(r"\W", "", word)[:8] for word in stack.split("/")]
    return "-".join(["k8s", *words, digest([stack, salt])])


def address(name: str, region: str) -> str:
    """Under a domain that never resolves, so that nothing which reads it can reach a real balancer."""
    return f"{name}.{region}.elb.invalid"
