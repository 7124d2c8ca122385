"""The recipes for a cluster, its compute, its access, and the rest of what it needs outside the network."""

import json
from collections.abc import Callable
from typing import Any

from eks_components.rehearsal.recovery.recipe import ID, Given, Recipe, aws, equal, literal

_GROUP_TAG = "eks-components/group"
_DRAIN_FIRST = "Drain its nodes first, if pods have moved to them."


def _cluster(given: Given) -> Recipe:
    it: dict[str, Any] = {"name": given("name")}
    settle = aws("eks wait cluster-active", may_fail=True, **it)
    lift = [aws("eks update-cluster-config", may_fail=True, no_deletion_protection=True, **it), settle]
    return Recipe(
        aws("eks describe-cluster", "[cluster.[name, createdAt]]", **it),
        [
            settle,
            *(lift if given.get("deletionProtection") == "true" else ()),
            aws("eks delete-cluster", **it),
            aws("eks wait cluster-deleted", **it),
        ],
        exact=it["name"],
    )


def _node_group(given: Given) -> Recipe:
    cluster, exact = given("clusterName"), given.get("nodeGroupName")
    it: dict[str, Any] = {"cluster_name": cluster, "nodegroup_name": ID}
    is_ours = equal(f"(tags.\"{_GROUP_TAG}\" || '')", given.get("tags", _GROUP_TAG))
    named = f"nodegroups[?{given.names('@', 'nodeGroupName')}]"
    return Recipe(
        aws("eks describe-nodegroup", f"[nodegroup] | [?{is_ours}].[nodegroupName, createdAt]", **it),
        [aws("eks delete-nodegroup", **it), aws("eks wait nodegroup-deleted", **it)],
        among=None if exact else aws("eks list-nodegroups", named, cluster_name=cluster),
        exact=exact,
        output="nodeGroupName",
        caution=_DRAIN_FIRST,
    )


def _addon(given: Given) -> Recipe:
    it: dict[str, Any] = {"cluster_name": given("clusterName"), "addon_name": given("addonName")}
    return Recipe(
        aws("eks describe-addon", "[addon.[addonName, createdAt]]", **it),
        [aws("eks delete-addon", preserve=True, **it), aws("eks wait addon-deleted", **it)],
        exact=it["addon_name"],
        output="addonName",
    )


def _capability(given: Given) -> Recipe:
    it: dict[str, Any] = {"cluster_name": given("clusterName"), "capability_name": given("capabilityName")}
    return Recipe(
        aws("eks describe-capability", "[capability.[capabilityName, createdAt]]", **it),
        [aws("eks delete-capability", **it)],
        exact=it["capability_name"],
        output="capabilityName",
    )


def _fargate_profile(given: Given) -> Recipe:
    name = given("fargateProfileName")
    it: dict[str, Any] = {"cluster_name": given("clusterName"), "fargate_profile_name": name}
    return Recipe(
        aws("eks describe-fargate-profile", "[fargateProfile.[fargateProfileName, createdAt]]", **it),
        [aws("eks delete-fargate-profile", **it), aws("eks wait fargate-profile-deleted", **it)],
        exact=name,
        output="fargateProfileName",
    )


def _auto_scaling_group(given: Given) -> Recipe:
    tag = f"(Tags[?Key == '{_GROUP_TAG}'].Value | [0] || '')"
    is_ours = f"{given.names('AutoScalingGroupName')} && {equal(tag, given.get('tags', _GROUP_TAG))}"
    query = f"AutoScalingGroups[?{is_ours}].[AutoScalingGroupName, CreatedTime]"
    return Recipe(
        aws("autoscaling describe-auto-scaling-groups", query),
        [aws("autoscaling delete-auto-scaling-group", auto_scaling_group_name=ID, force_delete=True)],
        exact=given.get("name"),
        caution=_DRAIN_FIRST,
    )


def _launch_template(given: Given) -> Recipe:
    query = f"LaunchTemplates[?{given.names('LaunchTemplateName')}].[LaunchTemplateId, CreateTime]"
    delete = aws("ec2 delete-launch-template", launch_template_id=ID)
    return Recipe(aws("ec2 describe-launch-templates", query), [delete])


def _placement_group(given: Given) -> Recipe:
    look = aws("ec2 describe-placement-groups", f"PlacementGroups[?{given.names('GroupName')}].[GroupName]")
    return Recipe(look, [aws("ec2 delete-placement-group", group_name=ID)], exact=given("name"))


def _access_entry(given: Given) -> Recipe:
    it: dict[str, Any] = {"cluster_name": given("clusterName"), "principal_arn": given("principalArn")}
    return Recipe(
        aws("eks describe-access-entry", "[accessEntry.[principalArn, createdAt]]", **it),
        [aws("eks delete-access-entry", **it)],
        exact=it["principal_arn"],
        output="principalArn",
    )


def _pod_identity(given: Given) -> Recipe:
    cluster = given("clusterName")
    it: dict[str, Any] = {"cluster_name": cluster, "association_id": ID}
    whose: dict[str, Any] = {"namespace": given("namespace"), "service_account": given("serviceAccount")}
    query = "associations[].associationId"
    return Recipe(
        aws("eks describe-pod-identity-association", "[association.[associationId, createdAt]]", **it),
        [aws("eks delete-pod-identity-association", **it)],
        among=aws("eks list-pod-identity-associations", query, cluster_name=cluster, **whose),
        output="associationId",
    )


def _identity_provider(given: Given) -> Recipe:
    cluster, name = given("clusterName"), given("oidc", "identityProviderConfigName")
    config = json.dumps({"type": "oidc", "name": name})
    it: dict[str, Any] = {"cluster_name": cluster, "identity_provider_config": config}
    query = "[identityProviderConfig.oidc.[identityProviderConfigName]]"
    return Recipe(
        aws("eks describe-identity-provider-config", query, **it),
        [aws("eks disassociate-identity-provider-config", **it)],
        exact=f"{cluster}:{name}",
    )


def _role(given: Given) -> Recipe:
    look = aws("iam list-roles", f"Roles[?{given.names('RoleName')}].[RoleName, CreateDate]")
    return Recipe(look, [aws("iam delete-role", role_name=ID)], exact=given.get("name"))


def _policy(given: Given) -> Recipe:
    query = f"Policies[?{given.names('PolicyName')}].[Arn, CreateDate]"
    return Recipe(aws("iam list-policies", query, scope="Local"), [aws("iam delete-policy", policy_arn=ID)])


def _instance_profile(given: Given) -> Recipe:
    query = f"InstanceProfiles[?{given.names('InstanceProfileName')}].[InstanceProfileName, CreateDate]"
    it: dict[str, Any] = {"instance_profile_name": ID}
    empty = aws("iam remove-role-from-instance-profile", may_fail=True, role_name=given.get("role"), **it)
    return Recipe(
        aws("iam list-instance-profiles", query),
        [empty, aws("iam delete-instance-profile", **it)],
        exact=given.get("name"),
    )


def _oidc_provider(given: Given) -> Recipe:
    ending = literal(f"/{given('url').removeprefix('https://')}")
    query = f"OpenIDConnectProviderList[?ends_with(Arn, {ending})].[Arn]"
    delete = aws("iam delete-open-id-connect-provider", open_id_connect_provider_arn=ID)
    return Recipe(aws("iam list-open-id-connect-providers", query), [delete])


def _key(given: Given) -> Recipe:
    query = (
        f"[KeyMetadata] | [?Enabled && {equal('Description', given('description'))}].[KeyId, CreationDate]"
    )
    return Recipe(
        aws("kms describe-key", query, may_fail=True, key_id=ID),  # Others' keys may refuse us.
        [aws("kms schedule-key-deletion", key_id=ID)],
        among=aws("kms list-keys", "Keys[].KeyId"),
    )


def _alias(given: Given) -> Recipe:
    name = given("name")
    look = aws("kms list-aliases", f"Aliases[?{equal('AliasName', name)}].[AliasName, CreationDate]")
    return Recipe(look, [aws("kms delete-alias", alias_name=name)], exact=name)


def _log_group(given: Given) -> Recipe:
    name = given("name")
    query = f"logGroups[?{equal('logGroupName', name)}].[logGroupName, creationTime]"
    look = aws("logs describe-log-groups", query, log_group_name_prefix=name)
    return Recipe(look, [aws("logs delete-log-group", log_group_name=name)], exact=name)


def _queue(given: Given) -> Recipe:
    """One that is in use has a policy."""
    query = "[Attributes] | [?! Policy].[QueueArn, CreatedTimestamp]"
    exact = given.get("name")
    urls = f"QueueUrls[?ends_with(@, {literal(f'/{exact}')})]" if exact else "QueueUrls"
    return Recipe(
        aws("sqs get-queue-attributes", query, queue_url=ID, attribute_names="All"),
        [aws("sqs delete-queue", queue_url=ID)],
        among=aws("sqs list-queues", f"({urls} || `[]`)", queue_name_prefix=exact or given("namePrefix")),
    )


def _event_rule(given: Given) -> Recipe:
    """One that is in use has a target."""
    return Recipe(
        aws("events list-targets-by-rule", "[@] | [?! Targets].['unused']", rule=ID),
        [aws("events delete-rule", name=ID)],
        among=aws("events list-rules", f"Rules[?{given.names('Name')}].Name"),
        output="name",
    )


RECIPES: dict[str, Callable[[Given], Recipe]] = {
    "autoscaling/group": _auto_scaling_group,
    "cloudwatch/eventRule": _event_rule,
    "cloudwatch/logGroup": _log_group,
    "ec2/launchTemplate": _launch_template,
    "ec2/placementGroup": _placement_group,
    "eks/accessEntry": _access_entry,
    "eks/addon": _addon,
    "eks/capability": _capability,
    "eks/cluster": _cluster,
    "eks/fargateProfile": _fargate_profile,
    "eks/identityProviderConfig": _identity_provider,
    "eks/nodeGroup": _node_group,
    "eks/podIdentityAssociation": _pod_identity,
    "iam/instanceProfile": _instance_profile,
    "iam/openIdConnectProvider": _oidc_provider,
    "iam/policy": _policy,
    "iam/role": _role,
    "kms/alias": _alias,
    "kms/key": _key,
    "sqs/queue": _queue,
}
