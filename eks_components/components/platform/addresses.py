"""`overrides`, `keep`, `omit` and `imports`: settings for single resources, which they name by address.

An address is the resource's module and class, then what follows the component's name in its own:
`eks.Cluster`, `ec2.LaunchTemplate/general`. `eks-components plan --json` lists the names.
"""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

import pulumi
from pulumi import ResourceOptions, ResourceTransformationArgs, ResourceTransformationResult

from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import refuse, text
from eks_components.components.platform import overrides
from eks_components.errors import Problem
from eks_components.render import names
from eks_components.render.merge import merged
from eks_components.spec import ClusterSpec
from eks_components.spec.messages import nearest
from eks_components.spec.outputs import spec_error

# An import fails, or on a newer engine goes on to an update, if any argument differs from AWS's answer.
# AWS does not report most of these; sizes move by themselves; a log group that EKS made has no settings.
NOT_COMPARED_ON_IMPORT = {
    "autoscaling.Group": (
        "desired_capacity",
        "force_delete",
        "force_delete_warm_pool",
        "ignore_failed_scaling_activities",
        "initial_lifecycle_hooks",
        "instance_refresh",
        "min_elb_capacity",
        "wait_for_capacity_timeout",
        "wait_for_elb_capacity",
    ),
    "cloudwatch.LogGroup": ("retention_in_days", "skip_destroy", "tags"),
    "ec2.LaunchTemplate": ("update_default_version",),
    "ec2.SecurityGroup": ("revoke_rules_on_delete",),
    "eks.Addon": ("preserve", "resolve_conflicts_on_create", "resolve_conflicts_on_update"),
    "eks.Cluster": ("force_update_version",),
    "eks.NodeGroup": ("force_update_version", "scaling_config.desired_size", "tags"),
    "iam.Role": ("force_detach_policies",),
    "kms.Key": ("bypass_policy_lockout_safety_check", "deletion_window_in_days"),
}
# Raise it when a release changes what the library sends for a spec, or `keep` takes that for the user's edit.
_OWN_VALUES = "2"
_NAME_A_TEMPLATE = ("launch_template", "mixed_instances_policy")


def address(type_: str, name: str, component: str) -> str:
    """`aws:eks/nodeGroup:NodeGroup` named `prod-general`, under `prod`, is `eks.NodeGroup/general`."""
    _, module, kind = type_.split(":")
    return _address(f"{module.partition('/')[0]}.{kind}", name, component)


def _address(head: str, name: str, component: str) -> str:
    return head if name == component else f"{head}/{name.removeprefix(f'{component}-')}"


class Addresses:
    """A Pulumi transformation for the resources under the component named `component`."""

    def __init__(self, component: str, spec: ClusterSpec) -> None:
        self._component, self._spec = component, spec
        self._seen: dict[str, Mapping[str, Any]] = {}
        self._declared: dict[str, overrides.Declared] = {}
        self._optional: dict[str, Mapping[str, Any]] = {}  # What `omit` can name, with its arguments.
        self.found_ids: Mapping[str, str] = {}  # In place of those that `imports` only describes.

    def omits(self, kind: str, name: str, arguments: Mapping[str, Any] | None = None) -> bool:
        here = _address(kind, name, self._component)
        self._optional[here] = arguments or {}
        return here in self._spec.omit

    def __call__(self, args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
        if not args.type_.startswith(("aws:", "kubernetes:")) or args.opts.id is not None:
            return None
        here, opts = address(args.type_, args.name, self._component), args.opts
        self._seen[here] = arguments = dict(args.props)
        self._declared[here] = overrides.Declared(
            args.resource, dict(arguments), self._override(here, arguments)
        )
        if kept := self._spec.keep.get(here):
            ignored = _paths(f"keep.{here}", kept, arguments)
            lock = self._lock(here, opts)
            opts = ResourceOptions.merge(opts, ResourceOptions(ignore_changes=ignored, depends_on=[lock]))
        if existing := self._spec.imports.get(here):
            wanted = [*NOT_COMPARED_ON_IMPORT.get(here.partition("/")[0], ()), *existing.ignore]
            ignored = _paths(f"imports.{here}.ignore", wanted, arguments)
            id_ = self.found_ids.get(here, existing.id)
            opts = ResourceOptions.merge(opts, ResourceOptions(import_=id_, ignore_changes=ignored))
        return ResourceTransformationResult(self._less_an_omitted_template(here, arguments), opts)

    def _less_an_omitted_template(self, here: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """`keep` hides these from an update, but a group's replacement is made from them."""
        kind, _, key = here.partition("/")
        if f"ec2.LaunchTemplate/{key}" not in self._spec.omit or key not in self._spec.node_groups:
            return arguments
        own = {"disk_size": self._spec.node_groups[key].disk_gb} if kind == "eks.NodeGroup" else {}
        return {name: None if name in _NAME_A_TEMPLATE else item for name, item in arguments.items()} | own

    def _override(self, here: str, arguments: dict[str, Any]) -> list[tuple[str, ...]]:
        paths: list[tuple[str, ...]] = []
        for pattern, values in self._spec.overrides.items():
            if fnmatchcase(here, pattern):
                for key, value in values.items():
                    _check_argument(f"overrides.{pattern}", key, arguments)
                    arguments[key] = merged(arguments[key], value)
                if isinstance(own := values.get("tags"), Mapping) and any(t is None for t in own.values()):
                    tags = arguments["tags"]  # To some resources an empty mapping is not the same as none.
                    arguments["tags"] = {key: tag for key, tag in tags.items() if tag is not None} or None
                paths += overrides.leaves(values)
        return paths

    def _lock(self, here: str, opts: ResourceOptions) -> Lock:
        """Pulumi would ignore an edit of a kept argument without a word. This refuses it."""
        return Lock(
            f"{self._component}-keep-{here}",
            Fixed(
                {
                    f"keep.{here}.{path}": text(self._asked_for(here, path)).apply(names.digest)
                    for path in self._spec.keep[here]
                },
                "this edit would change that argument, which keeps the value that it has in AWS. "
                "Undo the edit, or delete the argument from `keep` to replace that value with the library's.",
                scope=_OWN_VALUES,
            ),
            opts=ResourceOptions(parent=opts.parent),
        )

    def _asked_for(self, here: str, path: str) -> Any:
        value = overrides.value_at(self._seen[here], path.split("."))
        template = f"ec2.LaunchTemplate/{here.partition('/')[2]}"
        asked = self._seen.get(template, self._optional.get(template))
        if value is None or path not in _NAME_A_TEMPLATE or asked is None:
            return value
        # The template's content stands for its version, which no preview knows and no undoing brings back.
        left_out = {"tags", *self._spec.keep.get(template, ())}
        content = {key: item for key, item in asked.items() if key not in left_out}
        return [_without_version(value), {key: item for key, item in content.items() if item is not None}]

    def finish(self, owner: Component) -> None:
        """Call when every resource has been declared."""
        spec = self._spec
        unused = [
            *(
                ("overrides", p)
                for p in spec.overrides
                if not any(fnmatchcase(seen, p) for seen in self._seen)
            ),
            *(("keep", place) for place in spec.keep if place not in self._seen),
            *(("imports", place) for place in spec.imports if place not in self._seen),
        ]
        if unused:
            raise spec_error(
                Problem(path, f"no resource has this address.{_suggestion(path[1], self._seen)}")
                for path in unused
            )
        if needed := [(n, place) for n, place in enumerate(spec.omit) if place not in self._optional]:
            raise spec_error(
                Problem(
                    ("omit", index),
                    f"the cluster cannot do without {place}. Delete this line."
                    if place in self._seen
                    else f"no resource would have the address {place}.{_suggestion(place, self._optional)}",
                )
                for index, place in needed
            )
        self.guard_overrides(owner, self._component)
        if spec.imports:
            pulumi.log.warn(
                "Delete `imports` once an update has succeeded with it. Until then its resources cannot be "
                "replaced, and some of their settings (tags, sizes, log retention) keep their live values.",
                owner,
            )

    def guard_overrides(self, owner: Component, name: str) -> None:
        """Against the removal of an override of any resource that was declared since the last call."""
        declared, self._declared = self._declared, {}
        owner.watch.refusals.append(overrides.lost_removals(name, self._spec, declared, child_of(owner)))


def _suggestion(word: str, choices: Iterable[str]) -> str:
    meant = nearest(word, choices, cutoff=0.5)
    return f" Did you mean {meant}?" if meant else ""


def _check_argument(place: str, name: str, arguments: Mapping[str, Any]) -> None:
    if name not in arguments:
        refuse(f"{place}.{name}", f"the resource has no such argument.{_suggestion(name, arguments)}")


def _paths(place: str, paths: Iterable[str], arguments: Mapping[str, Any]) -> list[str]:
    """As the engine spells them. The SDK translates only a path with no dot in it."""
    spelt = []
    for path in dict.fromkeys(paths):
        head = path.partition(".")[0]
        _check_argument(place, head, arguments)
        path = _as_far_as_sent(path, arguments)
        has_own_keys = head in ("tags", "labels")
        spelt.append(path if has_own_keys else re.sub(r"_(\w)", lambda found: found[1].upper(), path))
    return spelt


def _as_far_as_sent(path: str, arguments: Mapping[str, Any]) -> str:
    """The engine refuses to ignore a part of a block that is left out, so the path ends at that block."""
    keys = path.split(".")
    missing = (n for n in range(1, len(keys)) if overrides.value_at(arguments, keys[:n]) is None)
    return ".".join(keys[: next(missing, None)])


def _without_version(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_version(item) for key, item in value.items() if key != "version"}
    return value
