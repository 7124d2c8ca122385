"""What managed and self-managed node groups share."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pulumi import CustomResource, Input, Output, Resource, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute import draining
from eks_components.components.compute.base import Compute
from eks_components.components.compute.launch_template import inheritance, launch_template
from eks_components.components.compute.live_groups import Found, LiveGroups
from eks_components.components.compute.machines import in_reserved_zone
from eks_components.components.compute.started import stop_unless_started
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import child_of
from eks_components.components.core.locks import Fixed, Lock, Notice, Skew, Sticky
from eks_components.components.core.outputs import checked, refuse, refuse_all, text
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.network import edge
from eks_components.components.network.security_group import add_rules, security_group, untagged
from eks_components.render import disks, names, user_data
from eks_components.render.live_groups import Declared
from eks_components.spec import NodeGroupSpec, RuleSpec, SecurityGroupSpec
from eks_components.spec.base import given
from eks_components.spec.edge import problems_in
from eks_components.spec.images import has_own_image
from eks_components.spec.versions import group_problems


class NodeGroup(Compute):
    """By default a role is made. In a ConfigMap mode, pass a `role` that aws-auth lists."""

    group_kind: ClassVar[str]

    resource: CustomResource
    name: Output[str]
    auto_scaling_group_name: Output[str]

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: NodeGroupSpec | Dict | None = None,
        *,
        role: NodeRole | None = None,
        aws_auth: AwsAuth | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        if type(self) is NodeGroup:
            refuse(
                name, "NodeGroup is what both kinds share. Make a ManagedNodeGroup or a SelfManagedNodeGroup."
            )
        cluster = ref_of(name, cluster)
        self.spec = spec = self._accept(name, spec)
        super().__init__(
            name, cluster, spec, "windows" if spec.os == "windows" else "linux", role, aws_auth, opts
        )
        self.machine_tags = {**cluster.defaults.tags, **spec.tags}
        self.tags = cluster.defaults.all_tags(spec.tags, spec.resource_tags)
        self.naming = names.of_group(name, spec.kind, spec.name, spec.name_prefix)
        parent = opts.parent.pulumi_resource_type if opts and opts.parent else ""
        self._declared = Declared(name, f"{parent}${self.kind}", spec, self.naming)
        self.live = LiveGroups(self._declared, cluster, self.lookups)
        cluster_version = checked(
            cluster.version,
            lambda version: refuse_all(
                name, group_problems(spec, version=version, ip_family=cluster.ip_family)
            ),
        )
        # A group follows the cluster's output, not its setting, so the control plane is upgraded first.
        self.version = cluster_version.apply(lambda version: spec.version or version)
        self.subnet_ids = self._subnet_ids()

        self.member = draining.Member(self._declared, self._build(), self.resource, self.name)
        if name not in wiring_of(cluster).drained_together:
            draining.follow(self, cluster, [self.member])
        wiring_of(cluster).add(Stage.COMPUTE, self.resource)
        self.register_outputs({"name": self.name, "auto_scaling_group_name": self.auto_scaling_group_name})

    def _build(self) -> Output[Found]:
        raise NotImplementedError

    def _accept(self, name: str, spec: NodeGroupSpec | Dict | None) -> NodeGroupSpec:
        if (
            isinstance(spec, Mapping) and self.group_kind != "managed"
        ):  # The kind decides which settings suit.
            spec = {"kind": self.group_kind, **spec}
        spec = spec_of(name, NodeGroupSpec, spec)
        if spec.kind != self.group_kind:
            if "kind" in spec.model_fields_set:
                refuse(name, f"its kind is {spec.kind}, but this is a {self.kind}. Use the other class.")
            spec = NodeGroupSpec.model_validate({**given(spec), "kind": self.group_kind})
        if spec.after:
            refuse(name, "`after` names groups of a ClusterSpec. Here, use `depends_on` in `opts`.")
        refuse_all(name, user_data.problems(spec))
        return spec

    def _subnet_ids(self) -> Any:
        name, spec, cluster = self.logical_name, self.spec, self.cluster
        if spec.edge_subnets:
            made = wiring_of(cluster).edge_subnets
            if made is None:
                fix = "List the subnets in `subnet_ids`."
                refuse(name, f"`edge_subnets` needs a VPC that the library makes in this program. {fix}")
            refuse_all(name, problems_in(spec, {key: subnet for key, (subnet, _) in made.items()}))
            return [made[key][1] for key in spec.edge_subnets]
        if spec.subnet_ids is not None:
            return edge.for_group(name, spec, in_reserved_zone(name, spec, self.lookups), self.lookups)
        ids = self._default_subnet_ids()
        return ids if cluster.zones is not None else edge.for_group(name, spec, ids, self.lookups)

    def _default_subnet_ids(self) -> Any:
        name, spec, cluster = self.logical_name, self.spec, self.cluster
        ids = cluster.public_subnet_ids if spec.public else cluster.subnet_ids
        if ids is None:
            refuse(
                name, "`public` needs a VPC that the library made. List your public subnets in `subnet_ids`."
            )
        if not spec.zones:
            return ids

        def all_there(zones: list[str]) -> None:
            if missing := sorted(set(spec.zones) - set(zones)):
                refuse(
                    name,
                    f"the cluster has no subnet in {missing[0]}. Choose `zones` from {', '.join(zones)}.",
                )

        zones = checked(cluster.zones_of(ids, self.lookups), all_there)
        return Output.all(ids, zones).apply(
            lambda a: [id_ for id_, zone in zip(*a, strict=True) if zone in spec.zones]
        )

    def _template(
        self, lock: Lock, replacing: Mapping[str, Any], **args: Any
    ) -> tuple[Input[str], Output[str]]:
        """The id and version of the launch template. A number, since `$Latest` would differ on each run.

        `replacing` has the group's own arguments whose change replaces it.
        """

        def gates(content: Mapping[str, Any]) -> list[Resource]:
            found = self._gates(replacing, content)
            self.edges += found
            return found

        if own := self.spec.launch_template:
            gates({"launch_template": [own.id, own.version]})
            return own.id, Output.from_input(own.version).apply(_version_text)
        template = launch_template(
            self,
            self.cluster,
            self.spec,
            lock=lock,
            gates=gates,
            security_group_ids=self._security_group_ids(),
            machine_tags=self.machine_tags,
            tags=self.tags,
            **args,
        )
        if template is None:  # The group keeps what it has, so these are never sent.
            return "", Output.from_input("")
        return template.id, template.latest_version.apply(_version_text)

    def _gates(self, replacing: Mapping[str, Any], template: Mapping[str, Any]) -> list[Resource]:
        """What stops a replacement that could not end well, before it begins."""
        return [draining.check(self, self.cluster, {self.logical_name: self.spec}, replacing)]

    def _less_omitted(self, kind: str, tags: Mapping[str, Any]) -> dict[str, Any]:
        """Without those that `omit` names as a `kind`."""
        omits = wiring_of(self.cluster).omits
        return {key: value for key, value in tags.items() if not omits(kind, f"{self.logical_name}-{key}")}

    def _security_group_ids(self) -> list[Any]:
        name, spec, cluster = self.logical_name, self.spec, self.cluster
        ids = [
            *([cluster.security_group_id] if spec.cluster_security_group else []),
            *spec.security_group_ids,
        ]
        if rules := {**self._own_rules(), **spec.security_group_rules}:
            group = security_group(
                self,
                name,
                SecurityGroupSpec(),
                stem=name,
                purpose="EKS node group",
                vpc_id=cluster.vpc_id,
                tags=untagged(self.tags),
            )
            peers = {
                "nodes": cluster.security_group_id,
                "control_plane": cluster.control_plane_security_group_id,
            }
            # EFA, for one, fails without them.
            self.edges += add_rules(self, name, group.id, rules, peers, self.tags)
            ids.append(group.id)
        return ids

    def _own_rules(self) -> dict[str, RuleSpec]:
        rules = {}
        port = 3389 if self.spec.os == "windows" else 22
        for number, source in enumerate(self.spec.ssh_from, 1):
            if isinstance(source, str) and not source.startswith("sg-"):
                rules[f"ssh-{names.fit(source, 60)}"] = RuleSpec(port=port, cidr=source)
            else:
                rules[f"ssh-{source if isinstance(source, str) else number}"] = RuleSpec(
                    port=port, security_group=source
                )
        if self.spec.efa:  # Its traffic is not IP, so only a rule that names the group lets it out.
            rules["efa-in"] = RuleSpec(protocol="all", security_group="self")
            rules["efa-out"] = RuleSpec(direction="egress", protocol="all", security_group="self")
        return rules

    def _lock(
        self, scope: Input[str], replacing: Mapping[str, Any], sticky: Mapping[str, str] | None = None
    ) -> Lock:
        """Refuses a name collision, node skew and a removal that would be lost. Announces a tag edit."""
        name, spec = self.logical_name, self.spec
        lock = Lock(
            name,
            Fixed(
                {setting: text(value) for setting, value in replacing.items()} if spec.name else {},
                spec.name
                and f"changing it replaces {name}, and the new group cannot be named {spec.name} too. "
                "Change or remove its `name`.",
                scope=Output.concat(scope, "/", spec.name or ""),
            ),
            Notice(
                {} if spec.launch_template else {"tags": text(self.machine_tags)},
                f"This edit of `tags` rolls the nodes of {name}. An edit of `resource_tags` rolls none.",
            ),
            Skew(self._versions()),
            Sticky({**self._sticky(), **(sticky or {})}),
            inheritance(self, self.cluster, spec),
            opts=child_of(self, depends_on=self.edges),
        )
        self.edges = [*self.edges, lock]
        return lock

    def _sticky(self) -> dict[str, str]:
        """The arguments that the provider cannot unset, as `Sticky` takes them."""
        name, own = self.logical_name, self.spec.launch_template
        if own is None:
            return disks.throughput_refusals(self.spec, name)
        if self.spec.kind != "managed" or not isinstance(own.id, str):
            return {}
        refusal = (
            f"{name}: the provider cannot unset instance types, and EKS takes none beside the template's. "
            "For `has_instance_type`, give the group a new key or another template, which replaces it."
        )
        return {f"instance types beside {own.id}": refusal if own.has_instance_type else ""}

    def _versions(self) -> dict[str, Input[str]]:
        """Empty where a refusal would come too late, is not wanted, or would rest on a guess."""
        cluster, spec = self.cluster, self.spec
        if not wiring_of(cluster).guards_skew or (has_own_image(spec) and not spec.version):
            return {}
        return {
            "group": self.logical_name,
            "cluster": cluster.name,
            "control_plane": cluster.version,
            "nodes": self.version,
        }

    def _stop_on_failure(
        self, lock: Lock, found: Output[Found], given: Output[Any], arn: Output[str]
    ) -> None:
        """The provider reads the ARN last. Mocks give none either, but there no lock exists."""
        half_made = Output.all(lock.exists(), arn, self.name, found).apply(
            lambda a: a[0] and not a[1] and a[2] not in a[3].names
        )
        stop_unless_started(self.logical_name, self.resource, given, half_made)


def _version_text(version: Any) -> str:
    return str(int(version))
