"""The instances that Karpenter or Auto Mode launched for a NodePool. They belong to no group."""

from dataclasses import dataclass, replace

from eks_components.sandbox.cloud.autoscaling.obstacles import first_obstacle
from eks_components.sandbox.cloud.autoscaling.recipe import Member, Recipe
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json, new_id
from eks_components.sandbox.cloud.base.region import Store
from eks_components.sandbox.cloud.controllers.offerings import CAPACITY_TYPE, POOL, Offering
from eks_components.sandbox.cloud.controllers.operators import Operator
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES
from eks_components.sandbox.cloud.eks.model import Cluster
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import NodeStatus
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, ZONE

ROUTES = Routes()


@dataclass(eq=False)
class Launch:
    cluster: Cluster
    instance: Member
    offering: Offering

    @property
    def pool(self) -> str:
        return self.offering.labels[POOL]

    @property
    def is_auto(self) -> bool:
        return COMPUTE_TYPE in self.offering.labels

    @property
    def exists(self) -> bool:
        return self.instance.id in LAUNCHES.of(self.cluster.region)

    def status(self) -> NodeStatus:
        waiting = NodeStatus(self.instance.id, "", "", reason=self.instance.obstacle or "its cluster is gone")
        return next(iter(self.cluster.kube.nodes(self._key)), waiting)

    def join(self) -> None:
        """One that AWS keeps from joining tries again, as kubelet does."""
        instance, region, role = self.instance, self.cluster.region, self.instance.recipe.role
        if self.cluster.kube.has_machines(self._key) or not self.exists:
            return
        if self.is_auto:
            missing = roles.lacks(region, role, roles.AUTO_NODE_NEEDS) if role else ["a role"]
            instance.obstacle = f"it lacks {' and '.join(missing)}" if missing else ""
        else:
            instance.obstacle = first_obstacle(region, instance)
        if not instance.obstacle:
            own = {
                "instance_id": instance.id,
                "private_ip": instance.address,
                "private_dns": instance.dns_name,
            }
            machine = replace(self.offering.machine, **own)  # type: ignore[arg-type]
            self.cluster.kube.set_machines(self._key, [machine], self.offering.kubelet)

    def terminate(self) -> None:
        if self.exists:
            del LAUNCHES.of(self.cluster.region)[self.instance.id]
            del INSTANCES.of(self.cluster.region)[self.instance.id]
            self.instance.subnet.del_subnet_ip(self.instance.address)
            self.cluster.kube.set_machines(self._key, [])

    @property
    def _key(self) -> str:
        return f"claim/{self.instance.id}"


LAUNCHES = Store[Launch]()


def launch(operator: Operator, offering: Offering, claim: str) -> Launch:
    cluster, node_class, pool = operator.cluster, offering.node_class, offering.labels[POOL]
    region, id_, subnet = cluster.region, new_id("i"), node_class.subnets[offering.labels[ZONE]]
    address = subnet.get_available_subnet_ip(id_)
    domain = "ec2.internal" if region.name == "us-east-1" else f"{region.name}.compute.internal"
    hops = node_class.spec.get("metadataOptions", {}).get("httpPutResponseHopLimit", 1)
    data: Json = {"MetadataOptions": {"HttpPutResponseHopLimit": hops}}
    if "associatePublicIPAddress" in node_class.spec:
        data["NetworkInterfaces"] = [
            {"AssociatePublicIpAddress": node_class.spec["associatePublicIPAddress"]}
        ]
    tags = {
        f"kubernetes.io/cluster/{operator.cluster_name}": "owned",
        "eks:eks-cluster-name": operator.cluster_name,
        POOL: pool,
        "karpenter.sh/nodeclaim": claim,
    }
    groups = node_class.security_groups
    instance = Member(
        id=id_,
        launched_by=f"node pool {pool}",
        recipe=Recipe(None, data, offering.image, [offering.type], node_class.role, groups, cluster),
        data=data,
        image_id=offering.image["ImageId"],
        type=offering.type,
        spot=offering.labels[CAPACITY_TYPE] == "spot",
        subnet=subnet,
        address=address,
        dns_name=f"ip-{address.replace('.', '-')}.{domain}",
        security_groups=groups,
        tags=node_class.spec.get("tags", {}) | tags,
    )
    INSTANCES.of(region)[id_] = instance
    made = LAUNCHES.of(region)[id_] = Launch(cluster, instance, offering)
    made.join()
    return made


@ROUTES.serves("ec2")
def terminate_instances(call: Call) -> Json | None:
    ours = LAUNCHES.of(call.region)
    if not set(call["InstanceIds"]) <= ours.keys():
        return None
    for id_ in set(call["InstanceIds"]):
        ours[id_].terminate()
    state = {"Code": 48, "Name": "terminated"}
    return {
        "TerminatingInstances": [{"InstanceId": id_, "CurrentState": state} for id_ in call["InstanceIds"]]
    }
