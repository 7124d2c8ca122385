"""A node group that EKS runs."""

from typing import Any

import pulumi
import pulumi_aws as aws

from eks_components.components.compute import processors, windows_entry
from eks_components.components.compute.live_groups import Found
from eks_components.components.compute.node_group import NodeGroup
from eks_components.components.core import plain_mocks
from eks_components.components.core.base import child_of, overwriting, timeouts
from eks_components.components.core.outputs import checked, gated, refuse
from eks_components.components.core.ref import wiring_of
from eks_components.render import lifecycle, scaling
from eks_components.render.merge import present
from eks_components.render.names import CLUSTER_TAG
from eks_components.render.scaling import DESIRED_SIZE_TAG, REPLACES_TAG
from eks_components.spec import images
from eks_components.spec.node_group import EKS_EFFECTS


class ManagedNodeGroup(NodeGroup):
    kind = "ManagedNodeGroup"
    group_kind = "managed"

    def _build(self) -> pulumi.Output[Found]:
        spec, own = self.spec, self.spec.launch_template
        # EKS wants a Capacity Block's one type in the template.
        type_in_template = own.has_instance_type if own else spec.capacity == "capacity_block"
        custom_image = images.has_own_image(spec)
        replacing = {
            "ami_type": images.ami_type(spec),
            "capacity_type": spec.capacity.upper(),
            "instance_types": None if type_in_template else spec.instance_types,
            "node_role_arn": self.role_arn,
            "subnet_ids": self.subnet_ids,
        }
        taints = [{"key": t.key, "value": t.value, "effect": EKS_EFFECTS[t.effect]} for t in spec.taints]
        entry = windows_entry.admit(self.role, self.cluster, spec)
        self.edges.append(wiring_of(self.cluster).entries.get(self.role.key))  # Or EKS makes one for Linux.
        # Once the role's entry has been right, it must stay so.
        access = {"windows entry": entry.complaint and f"{self.logical_name}: {entry.complaint}"}
        settings = _by_setting(replacing, own.id if own else None)
        lock = self._lock(self.cluster.name, settings, access if spec.os == "windows" else None)
        template_id, template_version = self._template(
            lock,
            settings,
            image_id=spec.ami_id,
            instance_type=spec.instance_types[0] if type_in_template else None,
        )
        found = self.live.find(lock.exists(), template_id, self.role_arn)
        found = checked(found, lambda live: self._check_entry(entry, live))
        tags = self._less_omitted("eks.Tag", self.tags)

        self.resource = group = aws.eks.NodeGroup(
            self.logical_name,
            # The cluster's version is checked against the group's even where none is sent.
            cluster_name=gated(self.cluster.name, self.version),
            node_group_name=self.naming.get("name"),
            node_group_name_prefix=self.naming.get("name_prefix"),
            **replacing,
            version=None if custom_image else self.version,
            release_version=self._release(),
            launch_template={"id": template_id, "version": template_version},
            scaling_config={
                "min_size": spec.min_size,
                "max_size": spec.max_size,
                # EKS takes the three only together, so leaving the live size alone means sending it.
                "desired_size": found.apply(lambda live: scaling.desired_size(spec, live.size)),
            },
            update_config=lifecycle.updates(spec),
            force_update_version=spec.force_update or None,
            node_repair_config=lifecycle.repair(spec),
            warm_pool_config=processors.if_it_can_hibernate(self, spec, lifecycle.warm_pool(spec)),
            labels=spec.labels or None,
            taints=present(taints) or None,
            tags=found.apply(lambda live: self._group_tags(tags, live)),
            opts=child_of(
                self,
                depends_on=self.edges,
                delete_before_replace=False,  # The new nodes are Ready before the old ones go.
                replace_on_changes=[f'tags["{REPLACES_TAG}"]'],
                custom_timeouts=timeouts(spec.timeouts),
            ),
        )
        plain_mocks.complete(group)
        self.name = group.node_group_name
        self.auto_scaling_group_name = group.resources[0].autoscaling_groups[0].name
        self._stop_on_failure(lock, found, group.cluster_name, group.arn)
        self._tag_auto_scaling_group()
        return found

    def _sticky(self) -> dict[str, str]:
        """AWS does not say that an update which names no strategy resets it."""
        refusal = (
            f"{self.logical_name}: with no `update_strategy` EKS may keep `minimal`. "
            "Set `update_strategy: default`."
        )
        by_strategy = {"minimal": {"update_strategy": ""}, None: {"update_strategy": refusal}}
        return super()._sticky() | by_strategy.get(self.spec.update_strategy, {})

    def _check_entry(self, entry: windows_entry.Entry, live: Found) -> None:
        if entry.complaint and not live.names:
            refuse(self.logical_name, entry.complaint)
        if entry.complaint:  # An earlier release made it so. Only deleting the entry mends it.
            pulumi.log.warn(f"{self.logical_name}: {entry.complaint}", self)
        if entry.not_on_yet and live.names and images.has_own_image(self.spec):
            refuse(
                self.logical_name,
                "as access entries are turned on, EKS would give its role one for Linux, since the image is "
                "your own. In the same deploy, give the group a new key and a role of its own.",
            )

    def _group_tags(self, own: dict[str, Any], live: Found) -> dict[str, Any]:
        tags = scaling.marked({**own, DESIRED_SIZE_TAG: str(self.spec.desired_size)}, self.live.mark)
        return {**tags, **({REPLACES_TAG: live.replaces} if live.replaces else {})}

    def _release(self) -> Any:
        spec = self.spec
        if spec.release_version != "latest":
            return spec.release_version  # With none, EKS keeps the release until the version changes.
        return self.lookups.parameter(self.version.apply(lambda v: images.release_parameter(spec, v) or ""))

    def _tag_auto_scaling_group(self) -> None:
        """EKS does not pass a group's tags down. Instances have theirs from the template."""
        tags = {**self.tags, **scaling.node_template_tags(self.spec)}
        not_from_eks = {key: value for key, value in tags.items() if not key.startswith(CLUSTER_TAG)}
        for key, value in self._less_omitted("autoscaling.Tag", not_from_eks).items():
            aws.autoscaling.Tag(
                f"{self.logical_name}-{key}",
                autoscaling_group_name=self.auto_scaling_group_name,
                tag={
                    "key": key,
                    "value": value,
                    "propagate_at_launch": bool(self.spec.launch_template) and key in self.machine_tags,
                },
                opts=overwriting(self),
            )


def _by_setting(arguments: dict[str, Any], template_id: Any) -> dict[str, Any]:
    """The arguments that replace a group, under the names that users know."""
    settings = {"ami_type": "os", "capacity_type": "capacity", "node_role_arn": "role_arn"}
    return {"launch_template.id": template_id, **{settings.get(k, k): v for k, v in arguments.items()}}
