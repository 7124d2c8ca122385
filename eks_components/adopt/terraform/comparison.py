"""One planned resource against the one in the state, argument by argument."""

from typing import Any

from eks_components.adopt.draft import Tree
from eks_components.adopt.terraform.arguments import argument_name, argument_names, from_terraform, is_output
from eks_components.adopt.terraform.differences import SAME, difference, is_chosen, is_empty, is_only_off
from eks_components.adopt.terraform.findings import Fate, Finding, changes
from eks_components.adopt.terraform.harmless import is_plain_argument
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Claim, naming
from eks_components.components.platform.addresses import NOT_COMPARED_ON_IMPORT
from eks_components.render.names import CLUSTER_TAG

# The arguments of one tuple exclude each other, so they are kept or let go together.
_KEPT: dict[str, list[tuple[str, ...]]] = {
    "ec2.LaunchTemplate": [("vpc_security_group_ids", "network_interfaces")],
    "eks.NodeGroup": [("launch_template", "disk_size", "remote_access"), ("ami_type",), ("instance_types",)],
    "autoscaling.Group": [("launch_configuration", "launch_template", "mixed_instances_policy")],
    "eks.Addon": [("configuration_values",)],
}
_SETTLED = frozenset({"name_prefix", "node_group_name_prefix", "url"})  # By how the resource was matched.
# The classes whose name is no setting, or not always.
_NAMED_HERE = (
    "cloudwatch.EventRule",
    "ec2.LaunchTemplate",
    "ec2.PlacementGroup",
    "ec2.SecurityGroup",
    "iam.InstanceProfile",
    "sqs.Queue",
)
# Attributes that are no arguments, yet which the spec has in another form.
_ELSEWHERE = {
    "autoscaling.Group": ("tag", "timeouts"),
    "eks.Addon": ("resolve_conflicts",),
    "eks.Cluster": ("timeouts",),
    "eks.NodeGroup": ("timeouts",),
}
_MARKS = "eks-components/"  # The tags by which the library knows its own groups.


class Comparison:
    """What `overrides`, `keep`, `omit` and `imports` must say of one address, and each difference."""

    def __init__(self, place: str, claim: Claim, planned: Tree) -> None:
        self._place, self._kind, self._planned = place, place.partition("/")[0], planned
        self._not_imported = NOT_COMPARED_ON_IMPORT.get(self._kind, ())
        self.overrides: Tree = {}
        self.keep: list[str] = []
        self.omit: list[str] = []
        self.ignore: list[str] = []
        self.uncopied: list[str] = []  # Those of `keep` that may hold a secret.
        self.findings: list[Finding] = []
        if claim.resource:
            self._compare(claim.resource, self._live(claim.resource, claim.values))
        elif planned.get("tags"):
            self.ignore.append("tags")
            self._report(Fate.CHANGED, "tags", None, planned["tags"])

    def _live(self, resource: Resource, values: Tree | None) -> Tree:
        live = from_terraform(values or resource.values)
        if self._kind == "eks.Cluster":
            # The create-only flags are never compared. One that is on is pinned for a later generation.
            live["bootstrap_self_managed_addons"] = live.get("bootstrap_self_managed_addons") is not False
            if not resource.block("access_config").flag("bootstrap_cluster_creator_admin_permissions"):
                live["access_config"] = self._planned["access_config"]
        return live

    def _compare(self, resource: Resource, live: Tree) -> None:
        kind, arguments = self._kind, argument_names(self._kind)
        hidden = {"tags" if name in ("tag", "tags_all") else argument_name(name) for name in resource.hidden}
        for name in arguments:
            if name in hidden and name != "inline_policies":  # Each of those is a resource of its own.
                self.uncopied.append(name)
            elif name == "tags":
                self._tags(resource)
            elif name not in _SETTLED:
                self._argument(name, live)
        for name in sorted(live.keys() - {*arguments, *_ELSEWHERE.get(kind, ())}):
            if not (is_output(kind, name) or is_empty(live[name])):
                self.findings.append(Finding(Fate.LEFT, self._place, name))
        if resource.number("default_version") != resource.number("latest_version"):
            self.keep.append("update_default_version")  # Or a group that launches `$Default` would change.
            self.findings.append(Finding(Fate.KEPT, self._place, "update_default_version"))
        self.keep = list(dict.fromkeys(self.keep + self.uncopied))
        if kind in _NAMED_HERE:
            wanted = {"name_prefix": None} | naming(resource)
            if names := {key: value for key, value in wanted.items() if self._planned.get(key) != value}:
                self.overrides |= names
                self.findings.append(Finding(Fate.OVERRIDDEN, self._place, "name"))

    def _argument(self, name: str, live: Tree) -> None:
        kind, ours, theirs = self._kind, self._planned.get(name), live.get(name)
        if name == "warm_pool" and ours:  # AWS leaves out the parts of it that are off.
            self.ignore.append(name)
        if (
            name == "initial_lifecycle_hooks" and ours
        ):  # No import reads them, and a change replaces the group.
            self.keep.append(name)
            self.findings.append(Finding(Fate.KEPT, self._place, name))
        elif name in self._not_imported:
            if difference(kind, name, ours, theirs) is not SAME:
                self._report(Fate.CHANGED, name, theirs, ours)
        # A name that is not there is newer than the provider that wrote the state.
        elif name not in live or is_only_off(ours, theirs):
            if ours:
                is_kept = kind == "ec2.LaunchTemplate"  # There, what is added later makes a new version.
                (self.keep if is_kept else self.ignore).append(name)
                self._report(Fate.KEPT if is_kept else Fate.CHANGED, name, theirs, ours)
        elif (value := difference(kind, name, ours, theirs)) is SAME:
            if ours is None and is_chosen(kind, name, theirs):
                self.findings.append(Finding(Fate.LEFT, self._place, name))
        elif kept := self._kept_with(name):
            self.keep += kept
            self._report(Fate.KEPT, name, theirs, ours)
        elif is_plain_argument(name, value):
            self.overrides[name] = value
            self.findings.append(Finding(Fate.OVERRIDDEN, self._place, name))
        else:
            self.uncopied.append(name)

    def _kept_with(self, name: str) -> tuple[str, ...]:
        together = next((names for names in _KEPT.get(self._kind, ()) if name in names), ())
        # A template's state is no exact record of what AWS reports, and any difference makes a new version.
        return together or ((name,) if self._kind == "ec2.LaunchTemplate" and name != "description" else ())

    def _tags(self, resource: Resource) -> None:
        live, planned = resource.tags, self._planned.get("tags") or {}
        if (
            self._kind == "autoscaling.Group"
        ):  # A list, which the group's settings have filled with the live tags.
            self.ignore.append("tags")
            self._group_tags(_by_key(tag.values for tag in resource.tag_blocks), _by_key(planned))
            return
        pinned: Tree = {key: value for key, value in live.items() if planned.get(key) != value}
        if self._kind == "eks.NodeGroup":  # An override would take the place of its marks.
            self._group_tags(live, planned | pinned)
        else:
            pinned |= dict.fromkeys(sorted(planned.keys() - live.keys()))
        if pinned:
            self.overrides["tags"] = pinned
            self.findings.append(Finding(Fate.OVERRIDDEN, self._place, "tags"))

    def _group_tags(self, live: Tree, planned: Tree) -> None:
        own = {key: value for key, value in planned.items() if not key.startswith(_MARKS)}
        if own != planned:
            self.findings.append(Finding(Fate.CHANGED, self._place, f"tags.{_MARKS}* (the library's marks)"))
        # The cluster's own tag is how the library, and Kubernetes, find a self-managed group.
        new = [key for key in own if key not in live and not key.startswith(CLUSTER_TAG)]
        module, group = self._kind.partition(".")[0], self._place.partition("/")[2]
        self.omit += [f"{module}.Tag/{group}-{key}" for key in new]
        if (sent := {key: own[key] for key in own if key not in new}) != live:
            self._report(Fate.CHANGED, "tags", live, sent)

    def _report(self, fate: Fate, name: str, live: Any, planned: Any) -> None:
        self.findings += changes(fate, self._place, name, live, planned)


def _by_key(tags: Any) -> Tree:
    return {
        tag["key"]: {
            "value": tag.get("value") or "",
            "propagate_at_launch": str(tag.get("propagate_at_launch")).lower(),
        }
        for tag in tags
        if not tag["key"].startswith("aws:")
    }
