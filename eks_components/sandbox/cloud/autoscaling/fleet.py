"""The instances of one Auto Scaling group: launched, replaced, and handed to the Kubernetes side."""

import math
import uuid

from eks_components.sandbox.cloud.autoscaling import warm_pool
from eks_components.sandbox.cloud.autoscaling.homes import Owner
from eks_components.sandbox.cloud.autoscaling.obstacles import first_obstacle
from eks_components.sandbox.cloud.autoscaling.recipe import Member, Recipe, subnets_of
from eks_components.sandbox.cloud.base.records import Json, new_id, now
from eks_components.sandbox.cloud.base.region import Cloud, Region, Store
from eks_components.sandbox.cloud.ec2 import launch_templates, security_groups
from eks_components.sandbox.cloud.ec2.instances import hardware
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES
from eks_components.sandbox.cloud.ec2.tables import tag_dict
from eks_components.sandbox.kube import Cluster as ControlPlane
from eks_components.sandbox.kube import Kube, Machine, NodeStatus


class Fleet:
    def __init__(self, region: Region, record: Json, recipe: Recipe, owner: Owner | None = None) -> None:
        self.region = region
        self.name: str = record["AutoScalingGroupName"]
        arn = f"autoScalingGroup:{uuid.uuid4()}:autoScalingGroupName/{self.name}"
        linked_role = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
        self.record: Json = {
            "AutoScalingGroupARN": region.arn("autoscaling", arn),
            "CreatedTime": now(),
            "DefaultCooldown": 300,
            "HealthCheckType": "EC2",
            "HealthCheckGracePeriod": 0,
            "NewInstancesProtectedFromScaleIn": False,
            "ServiceLinkedRoleARN": region.arn("iam", linked_role),
            "TerminationPolicies": ["Default"],
            "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-best-effort"},
            "CapacityReservationSpecification": {"CapacityReservationPreference": "default"},
            **record,
        }
        self.recipe = recipe
        self.owner = owner
        self.tags: dict[str, Json] = {}
        self.instances: list[Member] = []
        self.warm: list[Member] = []
        self.refreshes: list[Json] = []
        self.hooks: dict[str, Json] = {}
        self._launched = 0

    @property
    def group_name(self) -> str:
        """The name that the user knows."""
        return self.owner.name if self.owner else self.name

    @property
    def label(self) -> str:
        return f"{'node group' if self.owner else 'Auto Scaling group'} {self.group_name}"

    @property
    def desired(self) -> int:
        return int(self.record["DesiredCapacity"])

    @property
    def subnet_ids(self) -> list[str]:
        return subnets_of(self.record)

    def resize(self) -> None:
        """Launches, or terminates the oldest, until there are as many as desired. A warm pool comes first."""
        pool = self.record.get("WarmPoolConfiguration", {})
        surplus = len(self.instances) - self.desired
        if surplus > 0 and pool.get("InstanceReusePolicy", {}).get("ReuseOnScaleIn"):
            self.warm, self.instances = self.warm + self.instances[:surplus], self.instances[surplus:]
        elif surplus > 0:
            self.terminate(self.instances[:surplus])
        else:
            self.instances, self.warm = self.instances + self.warm[:-surplus], self.warm[-surplus:]
            self.launch(self.desired - len(self.instances))
        if pool or self.warm:
            self._fill_pool(pool.get("PoolState") != "Running")

    def _fill_pool(self, is_stopped: bool) -> None:
        wanted = warm_pool.size(self.record)
        self.terminate(self.warm[wanted:])
        while len(self.warm) < wanted:
            self.warm.append(instance := self._new_instance())
            INSTANCES.of(self.region)[instance.id] = instance
        for instance in (*self.instances, *self.warm):
            instance.is_stopped = is_stopped and instance in self.warm
        self.publish()

    def renew_pool(self) -> None:
        """A roll replaces the warm instances after those in service."""
        if self.warm:
            self.terminate(self.warm)
            self.resize()

    def launch(self, count: int) -> list[Member]:
        new: list[Member] = []
        for _ in range(count):
            new.append(self._new_instance())
            self.instances.append(new[-1])
        if new:
            INSTANCES.of(self.region).update({instance.id: instance for instance in new})
            self.publish()
        return new

    def terminate(self, doomed: list[Member]) -> None:
        if not doomed:
            return
        self.instances = [instance for instance in self.instances if instance not in doomed]
        self.warm = [instance for instance in self.warm if instance not in doomed]
        for instance in doomed:
            del INSTANCES.of(self.region)[instance.id]
            instance.subnet.del_subnet_ip(instance.address)
        self.publish()

    def delete(self) -> None:
        self.terminate(self.instances + self.warm)
        del FLEETS.of(self.region)[self.name]

    def refresh(self, old: list[Member], ahead: int, behind: int) -> None:
        """Replaces in batches: `behind` instances go before their successors come, `ahead` go after.

        Auto Scaling drains nothing, and never looks whether a successor has become a node.
        """
        cloud = self.region.cloud
        for instance in old:
            instance.is_leaving = True
        for start in range(0, len(old), ahead + behind):
            self.settle()  # Stands for the time that it gives new instances to warm up.
            batch = [item for item in old[start : start + ahead + behind] if item in self.instances]
            self.terminate(batch[:behind])
            if behind:
                cloud.observe(self.rolling)
            self.launch(len(batch))
            self.terminate(batch[behind:])
            cloud.observe(self.rolling)
        self.renew_pool()

    @property
    def rolling(self) -> str:
        return f"the rolling update of {self.label}"

    def settle(self) -> None:
        if home := self.recipe.cluster:
            self.region.cloud.settle(home.kube)

    def retry(self) -> None:
        """Instances that AWS kept from joining try again, as kubelet does."""
        blocked = [instance for instance in self.instances if instance.obstacle]
        for instance in blocked:
            instance.obstacle = first_obstacle(self.region, instance)
        if any(not instance.obstacle for instance in blocked):
            self.publish()

    def statuses(self) -> dict[str, NodeStatus]:
        return {status.instance_id: status for status in self._kube.nodes(self._key)}

    def trouble(self, instances: list[Member]) -> str:
        """Why the first of these that is not Ready is not; "" if all are."""
        statuses = self.statuses()
        for instance in instances:
            if instance.obstacle or not statuses[instance.id].ready:
                return f"{instance.id}: {instance.obstacle or statuses[instance.id].reason}"
        return ""

    def publish(self) -> None:
        """EKS keeps the warm instances of its own groups out. Any other joins unless its user data waits."""
        running = [] if self.owner else [instance for instance in self.warm if not instance.is_stopped]
        booted = self.instances + [each for each in running if not warm_pool.waits_for_service(each.recipe)]
        self._kube.set_machines(self._key, [self._machine(i) for i in booted if not i.obstacle])

    @property
    def _kube(self) -> ControlPlane | Kube:
        return self.owner.cluster.kube if self.owner else self.region.cloud.kube

    @property
    def _key(self) -> str:
        return f"asg/{self.region.name}/{self.name}"

    def _new_instance(self) -> Member:
        region, recipe, number = self.region, self.recipe, self._launched
        self._launched += 1
        subnet = region.ec2.get_subnet(min(self.subnet_ids, key=self._crowding))
        id_ = new_id("i")
        address = subnet.get_available_subnet_ip(id_)
        domain = "ec2.internal" if region.name == "us-east-1" else f"{region.name}.compute.internal"
        instance = Member(
            id=id_,
            launched_by=self.label,
            recipe=recipe,
            data=recipe.data,
            image_id=recipe.image["ImageId"],
            type=recipe.instance_types[number % len(recipe.instance_types)],
            spot=self._is_spot(),
            subnet=subnet,
            address=address,
            dns_name=f"ip-{address.replace('.', '-')}.{domain}",
            security_groups=recipe.security_groups or [security_groups.default_group(region, subnet.vpc_id)],
            tags=self._instance_tags(),
        )
        instance.obstacle = first_obstacle(region, instance)
        return instance

    def _crowding(self, subnet_id: str) -> tuple[int, int, str]:
        """Auto Scaling keeps its zones in balance. Where that leaves a choice, a successor keeps its zone."""
        leaving = [instance.is_leaving for instance in self.instances if instance.subnet.id == subnet_id]
        zone = self.region.ec2.get_subnet(subnet_id).availability_zone  # The order of the ids is chance.
        return leaving.count(False), -leaving.count(True), zone

    def _is_spot(self) -> bool:
        if self.owner:
            return bool(self.owner.record["capacityType"] == "SPOT")
        mix = self.record.get("MixedInstancesPolicy", {}).get("InstancesDistribution", {})
        market = self.recipe.data.get("InstanceMarketOptions", {}).get("MarketType")
        base, share = mix.get("OnDemandBaseCapacity", 0), mix.get("OnDemandPercentageAboveBaseCapacity", 100)
        wanted = min(self.desired, base) + math.ceil(max(self.desired - base, 0) * share / 100)
        staying = [item for item in self.instances if not (item.spot or item.is_leaving)]
        return bool(market == "spot" or (share < 100 and len(staying) >= wanted))

    def _instance_tags(self) -> dict[str, str]:
        specifications = self.recipe.data.get("TagSpecifications", [])
        templated = [tag for s in specifications if s.get("ResourceType") == "instance" for tag in s["Tags"]]
        propagated = [tag for tag in self.tags.values() if tag.get("PropagateAtLaunch")]
        automatic = {"aws:autoscaling:groupName": self.name}
        if template := self.recipe.template:
            automatic["aws:ec2launchtemplate:id"] = template["LaunchTemplateId"]
            automatic["aws:ec2launchtemplate:version"] = template["Version"]
        return tag_dict([*templated, *propagated]) | automatic

    def _disk_gib(self, recipe: Recipe) -> int:
        """Pods write to the largest volume: the root, or Bottlerocket's second."""
        sizes = [
            item.get("Ebs", {}).get("VolumeSize", 0) for item in recipe.data.get("BlockDeviceMappings", [])
        ]
        return int(max(sizes, default=0) or (self.owner and self.owner.record.get("diskSize")) or 20)

    def _machine(self, instance: Member) -> Machine:
        recipe, facts = instance.recipe, hardware(instance.type)
        cpu = recipe.data.get("CpuOptions", {})
        return Machine(
            instance_id=instance.id,
            private_ip=instance.address,
            private_dns=instance.dns_name,
            zone=instance.zone,
            instance_type=instance.type,
            role=recipe.role,
            os=recipe.image.get("Os"),
            arch="arm64" if facts.architecture == "arm64" else "amd64",
            kubelet_version=recipe.image.get("Kubelet"),
            user_data=launch_templates.user_data(recipe.data),
            vcpus=cpu.get("CoreCount", 0) * cpu.get("ThreadsPerCore", 0) or facts.vcpus,
            memory_mib=facts.memory_mib,
            disk_gib=self._disk_gib(recipe),
            devices=facts.devices,
            eni_max_pods=facts.max_pods,
            image_id=recipe.image["ImageId"],
            managed=self.owner.managed_by(recipe.image) if self.owner else None,
        )


FLEETS = Store[Fleet]()


def retry_blocked_instances(cloud: Cloud) -> None:
    for fleet in FLEETS.everywhere(cloud):
        fleet.retry()
