"""A node group that is a plain Auto Scaling group.

An instance refresh ends nodes with no drain, and no deploy waits for it. So a change that would roll the
nodes gives the group a successor, unless `drain` is off.
"""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import Input, Output, Resource

from eks_components.components.compute import machines, processors, stalled_roll
from eks_components.components.compute.live_groups import Found
from eks_components.components.compute.node_group import NodeGroup
from eks_components.components.core import plain_mocks
from eks_components.components.core.base import child_of, timeouts
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import checked, gated, refuse, text
from eks_components.components.guards import Pin
from eks_components.render import lifecycle, names, requirements, scaling
from eks_components.render.merge import present
from eks_components.render.names import CLUSTER_TAG
from eks_components.render.scaling import DESIRED_SIZE_TAG
from eks_components.spec import images

_ROLLING = ["launchTemplate", "mixedInstancesPolicy", "vpcZoneIdentifiers", "defaultCooldown"]
_NAME_TAKEN = (
    "in a new group that cannot be named {} too. Change or remove its `name`. Or set `drain: false`, and its "
    "nodes roll with no drain."
)


class SelfManagedNodeGroup(NodeGroup):
    kind = "SelfManagedNodeGroup"
    group_kind = "self_managed"

    def _build(self) -> Output[Found]:
        spec, cluster, own = self.spec, self.cluster, self.spec.launch_template
        # EKS makes no entry for nodes that it does not launch.
        self.edges.append(self.role.access_entry(cluster))
        has_a_choice = len(spec.instance_types) > 1 or spec.instance_requirements is not None
        mixed = has_a_choice or spec.capacity == "spot" or bool(own and not own.has_instance_type)
        hooks = lifecycle.hooks(spec)
        lock = self._lock("", {"generation": cluster.generation, "lifecycle_hooks": hooks})
        rolling = {
            "subnet_ids": self.subnet_ids,
            "instance_types or capacity": self._mixed_instances("", "") if mixed else None,
        }
        template_id, template_version = self._template(lock, rolling, **({} if own else self._machine(mixed)))
        found = self.live.find(lock.exists(), template_id, self.role_arn)
        # The version and role are checked against the cluster even where no argument holds them.
        cluster_name = gated(cluster.name, self.version, self.role_arn)
        tags = self._less_omitted("autoscaling.Tag", {"Name": self.logical_name, **self.tags})

        self.resource = group = aws.autoscaling.Group(
            cluster.per_generation(self.logical_name),  # Or its nodes would be moved to a new cluster.
            **self.naming,
            min_size=spec.min_size,
            max_size=spec.max_size,
            # If left out, a new minimum has the provider wait in vain for exactly the size in its state.
            desired_capacity=found.apply(lambda live: scaling.desired_size(spec, live.size)),
            vpc_zone_identifiers=self.subnet_ids,
            launch_template=None if mixed else {"id": template_id, "version": template_version},
            mixed_instances_policy=self._mixed_instances(template_id, template_version) if mixed else None,
            capacity_rebalance=spec.capacity == "spot",
            instance_refresh=self._instance_refresh(),
            default_cooldown=found.apply(self._roll_again) if spec.instance_refresh else None,
            warm_pool=processors.if_it_can_hibernate(self, spec, lifecycle.warm_pool(spec)),
            initial_lifecycle_hooks=hooks,  # A hook that is a resource would miss the first machines.
            wait_for_capacity_timeout=spec.timeouts.create,
            tags=Output.all(cluster_name, tags, scaling.node_template_tags(spec), self.live.mark).apply(
                lambda values: self._tags(*values)
            ),
            opts=child_of(
                self,
                depends_on=self.edges,
                delete_before_replace=False,
                replace_on_changes=_ROLLING if self._rolls_by_successor else None,
                custom_timeouts=timeouts(spec.timeouts),
            ),
        )
        plain_mocks.complete(group)
        self.name = self.auto_scaling_group_name = group.name
        self._stop_on_failure(lock, found, group.min_size, group.arn)
        return found

    @property
    def _rolls_by_successor(self) -> bool:
        return self.spec.drain and self.spec.instance_refresh

    def _gates(self, replacing: Mapping[str, Any], template: Mapping[str, Any]) -> list[Resource]:
        if not self._rolls_by_successor:
            return super()._gates({}, template)
        rolling = {**replacing, **template}
        gates = super()._gates(rolling, template)
        if exact := self.spec.name:
            name = self.logical_name
            refusal = f"changing it gives {name} new nodes, {_NAME_TAKEN.format(exact)}"
            digests = {key: text(value).apply(names.digest) for key, value in rolling.items()}
            gates.append(Lock(f"{name}-name", Fixed(digests, refusal, scope=exact), opts=child_of(self)))
        return gates

    def _sticky(self) -> dict[str, str]:
        spec, refusal = self.spec, ""
        if (
            spec.instance_requirements is None
            and len(spec.instance_types) > 1
            and not self._rolls_by_successor
        ):
            refusal = (
                f"{self.logical_name}: the provider would go on taking the cheapest type, not the first of "
                "`instance_types`. Give the group a new key, which replaces it."
            )
        return super()._sticky() | (
            {"requirements": refusal} if spec.instance_requirements or refusal else {}
        )

    def _machine(self, mixed: bool) -> dict[str, Any]:
        return {
            "image_id": self._image(),
            "instance_type": None if mixed else self.spec.instance_types[0],
            "iam_instance_profile": {"arn": self._instance_profile()},
        }

    def _image(self) -> Input[str]:
        """The release that was newest when the group took its version: a later one rolls nothing."""
        spec = self.spec
        if spec.ami_id is not None:
            return spec.ami_id
        parameter = self.version.apply(lambda version: images.image_parameter(spec, version))
        return Pin(
            f"{self.logical_name}-image",
            key=Output.concat(self.lookups.region, ":", parameter),
            value=self.lookups.parameter(parameter),
            follow=spec.release_version == "latest",
            opts=child_of(self),
        ).value

    def _instance_profile(self) -> Input[str]:
        if self.spec.instance_profile_arn is not None:
            return self.spec.instance_profile_arn
        profile = aws.iam.InstanceProfile(
            self.logical_name,
            name_prefix=names.prefix(self.logical_name, names.INSTANCE_PROFILE_LIMIT),
            role=self.role.name,
            tags=self.tags or None,
            opts=child_of(
                self, replace_on_changes=["role"]
            ),  # Or running nodes change role under their pods.
        )
        self.edges.append(profile)  # An old group's nodes need theirs until they have drained.
        return plain_mocks.complete(profile).arn

    def _mixed_instances(self, template_id: Input[str], version: Input[str]) -> Any:
        spec, spot, own = self.spec, self.spec.spot, self.spec.launch_template
        distribution: dict[str, Any] = {"on_demand_percentage_above_base_capacity": 100}
        if spec.capacity == "spot":
            distribution = {
                "on_demand_base_capacity": spot.on_demand_base,
                "on_demand_percentage_above_base_capacity": spot.on_demand_percent,
                "spot_allocation_strategy": spot.strategy,
                "spot_max_price": spot.max_price,
            }
        types = [] if own and own.has_instance_type else spec.instance_types
        overrides: list[dict[str, Any]] = [{"instance_type": name} for name in types]
        if wanted := spec.instance_requirements:
            network = machines.pod_network(self.cluster, spec)
            overrides = [{"instance_requirements": requirements.arguments(wanted, network)}]
            distribution["on_demand_allocation_strategy"] = "lowest-price"  # The other one needs a list.
        return {
            "launch_template": {
                "launch_template_specification": {"launch_template_id": template_id, "version": version},
                "overrides": overrides,
            },
            "instances_distribution": present(distribution),
        }

    def _instance_refresh(self) -> Any:
        if not self.spec.instance_refresh:
            return None
        # By default it launches before it terminates, so that even a group of one always has a node.
        least = 100 - (self.spec.max_unavailable_percent or 0)
        preferences = {
            "min_healthy_percentage": least,
            "max_healthy_percentage": min(133, least + 100),  # AWS allows a range of 100.
            "skip_matching": False,  # It sees neither a node's subnet nor how it is paid for.
        }
        triggers = ["vpc_zone_identifier", stalled_roll.TRIGGER]
        return {"strategy": "Rolling", "preferences": preferences, "triggers": triggers}

    def _roll_again(self, live: Found) -> Any:
        def has_a_way(trigger: int | None) -> None:
            if trigger is not None and self._rolls_by_successor and live.marked == self.spec.name:
                differ = "its nodes differ from its settings, so it needs new ones"
                refuse(self.logical_name, f"{differ}, {_NAME_TAKEN.format(live.marked)}")

        return checked(stalled_roll.trigger(self.lookups, live.marked), has_a_way) if live.marked else None

    def _tags(
        self, cluster_name: str, tags: dict[str, str], for_autoscaler: dict[str, str], mark: str
    ) -> list[Any]:
        spec, owned = self.spec, f"{CLUSTER_TAG}{cluster_name}"
        every = {**tags, owned: "owned", DESIRED_SIZE_TAG: str(spec.desired_size)}
        if scaling.wants_autoscaler_tags(spec):
            every |= {
                "k8s.io/cluster-autoscaler/enabled": "true",
                f"k8s.io/cluster-autoscaler/{cluster_name}": "owned",
            }
        every = scaling.marked(every | for_autoscaler, mark)
        passed_down = {"Name", owned, *self.machine_tags}
        return [
            {"key": k, "value": v, "propagate_at_launch": k in passed_down} for k, v in sorted(every.items())
        ]
