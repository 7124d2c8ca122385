"""Makes up what a state only refers to, such as the user's own VPC, roles and keys, so that it fits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic.alias_generators import to_snake

from eks_components.facts import tokens
from eks_components.facts.regions import partition_of
from eks_components.rehearsal.restore.records import Record, texts
from eks_components.rehearsal.restore.start import Start
from eks_components.rehearsal.snapshot import NAME_OF_GROUP, name_in
from eks_components.sandbox import Sandbox
from eks_components.sandbox.providers.values import lookup
from eks_components.spec import ClusterSpec
from eks_components.spec.unjudged import Unjudged

# The outputs that name a resource, or something that came with it.
_OWN = ("id", "arn", "name", "defaultSecurityGroupId", "mainRouteTableId")
_KEY_PAIR = "aws:ec2/keyPair:KeyPair"
_ZONE = re.compile(r"[a-z]+(?:-[a-z]+)+-\d+[a-z]\b")
_TAKE_ROLE_NAMES = (tokens.ROLE_POLICY_ATTACHMENT, tokens.ROLE_POLICY, tokens.INSTANCE_PROFILE)


class Outside:
    """`specs` are those of the steps. They tell what a state does not keep."""

    def __init__(self, sandbox: Sandbox, start: Start, specs: Sequence[ClusterSpec]) -> None:
        self._sandbox, self._start, self._specs = sandbox, start, specs
        self.not_judged: list[Unjudged] = []
        made = [each for each in start.records if each.exists and each.package == "aws"]
        self._own = {each.id for each in made} | {str(each.outputs.get(key)) for each in made for key in _OWN}
        self._own |= {str(lookup(each.outputs, "vpcConfig", "clusterSecurityGroupId")) for each in made}

    def _region(self, record: Record) -> str:
        return self._start.region_of(record) or self._sandbox.region

    def name_zones(self) -> None:
        """Each account has its own names for a region's zones, and may lack some."""
        by_region: dict[str, dict[str, str]] = {}
        for cluster in self._start.of_type(tokens.CLUSTER):
            by_region.setdefault(self._region(cluster), {}).update(dict.fromkeys(self._zones(cluster), ""))
        for subnet in self._start.of_type(tokens.SUBNET, made=False):
            zone, id_ = (subnet.outputs.get(key) for key in ("availabilityZone", "availabilityZoneId"))
            if isinstance(zone, str):
                by_region.setdefault(self._region(subnet), {})[zone] = str(id_ or "")
        for region, zones in by_region.items():
            self._sandbox.cloud.name_zones(zones, region)

    def _zones(self, cluster: Record) -> list[str]:
        return _ZONE.findall(str(lookup(self._start.remembered(cluster), "fixed", "network.zones")))

    def make(self) -> None:
        """Once the stack's own VPCs exist, since a security group from outside may be in one."""
        cloud, vpcs = self._sandbox.cloud, {}
        for cluster in self._start.of_type(tokens.CLUSTER):
            region = self._region(cluster)
            vpcs[region] = lookup(cluster.outputs, "vpcConfig", "vpcId")
            if vpcs[region] not in self._own:
                cloud.seed(self._network(cluster), region)
                self._admit_nodes(cluster)
        named: dict[str, list[Any]] = {}
        for record in self._start.records:
            if record.package == "aws" and record.fields.get("custom"):
                named.setdefault(self._region(record), []).append(self._named_by(record))
        for region, things in named.items():
            if images := list(self._images(region)):
                self._sandbox.client("ec2", region).describe_images()  # This publishes the sandbox's own.
            things = [*self._templates(region), *images, *self._foreign(things)]
            cloud.seed({"vpc_id": vpcs.get(region), "things": things}, region)
            cloud.seed({"roles": list(self._roles_by_name(region))}, region)

    def _named_by(self, record: Record) -> Any:
        if record.type.startswith("pulumi:"):
            return []
        return record.inputs if record.exists else [record.id, record.outputs.get("arn")]

    def _foreign(self, value: Any, key: str = "") -> Any:
        """With keys as a spec would have them, and without what the stack makes itself."""
        if isinstance(value, dict):
            return {to_snake(key): self._foreign(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._foreign, value))
        # A key pair often has the name of something else.
        own = [pair.id for pair in self._start.of_type(_KEY_PAIR)] if key == "keyName" else self._own
        return None if value in own else value

    def _network(self, cluster: Record) -> dict[str, Any]:
        """The guards know the control plane's zones, so its subnets have to be in just those."""
        zones = self._zones(cluster) or ["any"]
        groups = [
            group
            for group in self._groups()
            if cluster.id in set(texts(group.inputs)) or group.type != tokens.NODE_GROUP
        ]
        stated = self._stated_zones(groups)
        used = [*_subnets(cluster.inputs), *(id_ for group in groups for id_ in _subnets(group.inputs))]
        wanted = (group for spec in self._specs for group in spec.node_groups.values() if group.public)
        public = {id_ for group in wanted for id_ in group.subnet_ids or ()}
        network: dict[str, Any] = {"subnet_ids": {}, "public_subnet_ids": {}}
        placed: Counter[str] = Counter()
        for id_ in dict.fromkeys(used):
            inside = [set(own) for own, ids in stated if id_ in ids]
            taken = {zone for own, ids in stated if id_ not in ids for zone in own}
            fitting = [zone for zone in zones if all(zone in own for own in inside)]
            zone = min(
                [each for each in fitting if each not in taken] or fitting or zones, key=placed.__getitem__
            )
            placed[zone] += 1
            network["public_subnet_ids" if id_ in public else "subnet_ids"].setdefault(zone, []).append(id_)
        addresses = lookup(cluster.outputs, "kubernetesNetworkConfig") or {}
        return network | {
            "vpc_id": lookup(cluster.outputs, "vpcConfig", "vpcId"),
            "ip_family": lookup(addresses, "ipFamily"),
            "service_cidr": lookup(addresses, "serviceIpv4Cidr"),
            "remote": list(texts(cluster.inputs.get("remoteNetworkConfig"))),
        }

    def _stated_zones(self, groups: list[Record]) -> list[tuple[list[str], list[str]]]:
        """The zones and the subnets of each group that picks its subnets by zone."""
        stated = []
        for key, wanted in self._specs[0].node_groups.items() if self._specs else ():
            for group in groups:
                if wanted.zones and name_in(group.fields.get("parent", group.urn)).endswith(f"-{key}"):
                    stated.append((list(wanted.zones), _subnets(group.inputs)))
                    reason = (
                        "the state does not give the zones of your subnets, so this is taken as unchanged."
                    )
                    self.not_judged.append(Unjudged(f"node_groups.{key}.zones", reason))
        return stated

    def _admit_nodes(self, cluster: Record) -> None:
        """Behind a public endpoint alone, nodes come from the address of a NAT gateway that is now ours."""
        ranges = lookup(cluster.inputs, "vpcConfig", "publicAccessCidrs")
        is_private = lookup(cluster.outputs, "vpcConfig", "endpointPrivateAccess")
        if is_private or not isinstance(ranges, list) or "0.0.0.0/0" in ranges:
            return
        vpc = [{"Name": "vpc-id", "Values": [lookup(cluster.outputs, "vpcConfig", "vpcId")]}]
        gateways = self._sandbox.client("ec2", self._region(cluster)).describe_nat_gateways(Filters=vpc)
        ours = [f"{each['NatGatewayAddresses'][0]['PublicIp']}/32" for each in gateways["NatGateways"]]
        stated = self._specs[0].endpoint.public_cidrs if self._specs else ranges
        kept = [each for each in ranges if each in (stated or ()) or not each.endswith("/32")]
        cluster.inputs["vpcConfig"]["publicAccessCidrs"] = kept + ours
        reason = "a single address that it no longer lists is taken to be one of your NAT gateways."
        self.not_judged.append(Unjudged("endpoint.public_cidrs", reason))

    def _groups(self) -> list[Record]:
        return self._start.of_type(*NAME_OF_GROUP)

    def _images(self, region: str) -> Iterator[dict[str, Any]]:
        """An image has to suit the machines that run it."""
        for template in self._start.of_type(tokens.LAUNCH_TEMPLATE):
            if self._region(template) == region and (image := template.inputs.get("imageId")):
                users = [group.inputs for group in self._groups() if template.id in set(texts(group.inputs))]
                types = [text for text in texts([template.inputs, users]) if _is_instance_type(text)]
                is_windows = "/dev/sda1" in set(texts(template.inputs))
                yield {"ami_id": image, "instance_types": types, "os": "windows" if is_windows else None}

    def _templates(self, region: str) -> Iterator[dict[str, Any]]:
        """The user's own, with every version that the state or a step names."""
        wanted = [
            g.launch_template for spec in self._specs for g in spec.node_groups.values() if g.launch_template
        ]
        for group in self._groups():
            id_ = next((text for text in texts(group.inputs) if re.fullmatch("lt-[0-9a-f]+", text)), None)
            if id_ and id_ not in self._own and self._region(group) == region:
                versions = [
                    *texts(group.inputs.get("launchTemplate")),
                    *(str(t.version) for t in wanted if t.id == id_),
                ]
                is_managed = group.type == tokens.NODE_GROUP
                yield {
                    "launch_template": {
                        "id": id_,
                        "version": max(map(int, filter(str.isdecimal, versions)), default=1),
                    },
                    "has_image": not is_managed or group.outputs.get("amiType") == "CUSTOM",
                    "has_instance_type": not any(map(_is_instance_type, texts(group.inputs))),
                }

    def _roles_by_name(self, region: str) -> Iterator[str]:
        for record in self._start.of_type(*_TAKE_ROLE_NAMES):
            if (name := record.inputs.get("role")) and name not in self._own:
                yield f"arn:{partition_of(region)}:iam::{self._sandbox.account}:role/{name}"


def _subnets(value: Any) -> list[str]:
    return [text for text in texts(value) if re.fullmatch("subnet-[0-9a-z]+", text)]


def _is_instance_type(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9-]*\.(nano|micro|small|medium|\d*x?large|metal[\w-]*)", text))
