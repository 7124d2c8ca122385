"""An earlier plan as if it were live: lookups find its resources, and a new plan updates or replaces them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eks_components.facts import tokens
from eks_components.testing import replacement
from eks_components.testing.account import Account, digits
from eks_components.testing.records import Lookup, Resource, dotted

Values = dict[str, Any]

_NOT_IN_A_VERSION = {"tags", "updateDefaultVersion", "defaultVersion"}  # Of a launch template.
_NAMES = ("name", "nodeGroupName", "fargateProfileName")


class Deployed:
    """The cloud is as the earlier plan left it: no autoscaler has moved, and nothing was changed by hand."""

    def __init__(self, resources: list[Resource]) -> None:
        self._old = {resource.urn: resource for resource in resources}
        self._by_type: dict[str, list[Values]] = {}
        for resource in resources:
            self._by_type.setdefault(resource.type, []).append(resource.outputs | {"id": resource.id})
        self._deleted_first: set[str] = set()

    def meet(self, resource: Resource, provider: Resource | None) -> Resource:
        """Note what the resource does to its earlier self. Returns what its placeholders are made from."""
        old = next(filter(None, map(self._old.get, (resource.urn, *resource.aliases))), None)
        if old is None:
            return resource
        resource.was = old
        resource.inputs = replacement.with_ignored(old.inputs, resource.inputs, resource.ignore_changes)
        resource.replaced_by = replacement.replacing(old, resource, provider) or self._cascade(
            resource, provider
        )
        if not resource.replaced_by:
            return replace(resource, urn=old.urn, import_id=old.import_id)
        is_named = any(key in resource.inputs for key in _NAMES)
        if is_named if resource.delete_before_replace is None else resource.delete_before_replace:
            self._deleted_first.add(resource.urn)
        return replace(resource, urn=f"{resource.urn} again", import_id=None)

    def _cascade(self, resource: Resource, provider: Resource | None) -> tuple[str, ...]:
        """What is deleted before it is replaced takes with it whatever cannot do without it."""
        if provider and provider.replaced_by:
            return ("provider",)
        forcing = replacement.forcing(resource, resource.inputs, provider)
        sources = resource.property_dependencies
        return tuple(key for key in forcing if self._deleted_first.intersection(sources.get(key, ())))

    def outputs(self, resource: Resource) -> Values:
        """Those that differ from a first plan's, where each is the same for all resources of its type."""
        if dotted(resource.type) == "aws.ec2.Eip":
            return {"publicIp": f"203.0.113.{int(digits(resource.id, 2), 16)}"}
        if resource.type == tokens.LAUNCH_TEMPLATE and resource.was and not resource.replaced_by:
            is_new = set(replacement.changed(resource.was.inputs, resource.inputs)) - _NOT_IN_A_VERSION
            version = resource.was.outputs["latestVersion"] + bool(is_new)
            return {"latestVersion": version, "defaultVersion": version}
        return {}

    def answer(self, lookup: Lookup, account: Account) -> Values:
        """What to lay over the placeholder's answer."""
        ask = _ANSWERS.get(dotted(lookup.token))
        return ask(self, lookup.args, account) if ask else {}

    def all(self, type_: str, **wanted: Any) -> list[Values]:
        return [each for each in self._by_type.get(type_, ()) if wanted.items() <= each.items()]

    def one(self, type_: str, **wanted: Any) -> Values:
        return next(iter(self.all(type_, **wanted)), {})


def _cluster(live: Deployed, args: Values, account: Account) -> Values:
    """Once the new plan has come to it, it is as that plan says."""
    cluster = account.made.get(args["name"]) or live.one(tokens.CLUSTER, name=args["name"])
    found = {key: cluster[key] for key in ("version", "roleArn", "vpcConfig", "status") if key in cluster}
    return found | ({"accessConfigs": [cluster["accessConfig"]]} if "accessConfig" in cluster else {})


def _template(live: Deployed, id_: Any, version: Any) -> list[Values]:
    return [
        {"id": id_, "version": version, "name": live.one(tokens.LAUNCH_TEMPLATE, id=id_).get("name", id_)}
    ]


def _managed_group(live: Deployed, args: Values, _: Account) -> Values:
    group = live.one(tokens.NODE_GROUP, nodeGroupName=args["nodeGroupName"])
    template = group.get("launchTemplate", {})
    return {
        key: group.get(key) for key in ("tags", "status", "instanceTypes", "nodeRoleArn", "resources")
    } | {
        "scalingConfigs": [group.get("scalingConfig")],
        "launchTemplates": _template(live, template.get("id"), template.get("version")),
    }


def _self_managed_groups(live: Deployed, args: Values, _: Account) -> Values:
    keys = {key for each in args.get("filters", ()) if each["name"] == "tag-key" for key in each["values"]}
    groups = live.all(tokens.AUTO_SCALING_GROUP)
    return {"names": [each["name"] for each in groups if keys & {tag["key"] for tag in each.get("tags", ())}]}


def _self_managed_group(live: Deployed, args: Values, _: Account) -> Values:
    group = live.one(tokens.AUTO_SCALING_GROUP, name=args["name"])
    mixed = group.get("mixedInstancesPolicy", {}).get("launchTemplate", {})
    template = group.get("launchTemplate") or mixed.get("launchTemplateSpecification", {})
    id_ = template.get("id") or template.get("launchTemplateId")
    return {key: group.get(key) for key in ("tags", "desiredCapacity", "minSize", "maxSize")} | {
        "launchTemplates": _template(live, id_, template.get("version", ""))
    }


def _access_entry(live: Deployed, args: Values, _: Account) -> Values:
    """EKS makes one for the role of a managed group."""
    cluster, arn = args["clusterName"], args["principalArn"]
    if entry := live.one(tokens.ACCESS_ENTRY, clusterName=cluster, principalArn=arn):
        return {"type": entry.get("type", "STANDARD"), "tags": entry.get("tags")}
    if group := live.one(tokens.NODE_GROUP, clusterName=cluster, nodeRoleArn=arn):
        return {"type": "EC2_WINDOWS" if str(group.get("amiType")).startswith("WINDOWS") else "EC2_LINUX"}
    return {}


def _names(type_: str, key: str, answer: str = "names") -> Callable[[Deployed, Values, Account], Values]:
    def ask(live: Deployed, args: Values, _: Account) -> Values:
        cluster = {"clusterName": args["clusterName"]} if "clusterName" in args else {}
        return {answer: [each[key] for each in live.all(type_, **cluster)]}

    return ask


def _field(type_: str, key: str, field: str) -> Callable[[Deployed, Values, Account], Values]:
    return lambda live, args, _: {field: live.one(type_, **{key: args[key]}).get(field)}


_ANSWERS: dict[str, Callable[[Deployed, Values, Account], Values]] = {
    "aws.autoscaling.getAmiIds": _self_managed_groups,
    "aws.autoscaling.getGroup": _self_managed_group,
    "aws.cloudwatch.getLogGroup": _field(tokens.LOG_GROUP, "name", "retentionInDays"),
    "aws.cloudwatch.getLogGroups": _names(tokens.LOG_GROUP, "name", "logGroupNames"),
    "aws.eks.getAccessEntry": _access_entry,
    "aws.eks.getAddon": _field(tokens.ADDON, "addonName", "configurationValues"),
    "aws.eks.getAddonVersion": lambda _, args, __: {
        "version": f"the {'latest' if args.get('mostRecent') else 'default'} for {args['kubernetesVersion']}"
    },
    "aws.eks.getCluster": _cluster,
    "aws.eks.getClusters": _names(tokens.CLUSTER, "name"),
    "aws.eks.getNodeGroup": _managed_group,
    "aws.eks.getNodeGroups": _names(tokens.NODE_GROUP, "nodeGroupName"),
}
