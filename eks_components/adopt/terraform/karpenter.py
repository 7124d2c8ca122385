"""What terraform-aws-eks's `karpenter` module makes: two roles, a queue, and the rules that feed it.

All is found from the controller's policy, which names the role that it passes to nodes, and the queue.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.access import NodeRole
from eks_components.adopt.terraform.references import identifiers, references
from eks_components.adopt.terraform.roles import node_role, role_settings
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Claim, Takeover
from eks_components.render.karpenter import DISCOVERY_TAG, EVENTS
from eks_components.spec.addons import POD_IDENTITY_AGENT

_ABOUT_A_ROLE = (
    "aws_iam_role_policy_attachment",
    "aws_iam_role_policy",
    "aws_eks_access_entry",
    "aws_iam_policy",
)


def karpenter_settings(
    takeover: Takeover, node_roles: dict[str, NodeRole], subnet_ids: list[str], node_group_id: str | None
) -> Tree | None:
    """The setting `karpenter`. Its nodes' role joins `node_roles`. `node_group_id` is a security group's."""
    if not (f"eks.Addon/{POD_IDENTITY_AGENT}" in takeover.claims or takeover.is_auto_mode):
        return None
    associations = takeover.children("aws_eks_pod_identity_association")
    for association in associations:
        arn = association.required("role_arn")
        role = takeover.find_own("aws_iam_role", arn)
        statements = list(_statements(takeover, role)) if role else []
        passed = _resources_of(statements, "iam:PassRole")
        if role is None or "karpenter.sh/nodepool" not in json.dumps(statements):
            continue
        if len(passed) != 1 or "*" in passed[0]:
            why = "its policy names no single role for nodes"
        elif passed[0] in node_roles or sum(each.text("role_arn") == arn for each in associations) > 1:
            why = "it shares a role with something else"
        else:
            why = _untagged(takeover, subnet_ids, node_group_id)
        if why:
            takeover.notes.append(f"Karpenter is adopted only as a workload identity, since {why}.")
            return None
        id_ = f"{takeover.name},{association.required('association_id')}"
        takeover.claim("eks.PodIdentityAssociation/karpenter-controller", association, id_)
        _claim_queue(takeover, _resources_of(statements, "sqs:ReceiveMessage"))
        _claim_tags(takeover, subnet_ids)
        takeover.comment(
            "karpenter", text="Its chart, NodePools and EC2NodeClasses stay as you install them."
        )
        return compact(
            namespace=unless(association.text("namespace"), "kube-system"),
            service_account=unless(association.text("service_account"), "karpenter"),
            **_node_role(takeover, passed[0], role, node_roles),
            controller_role=role_settings(takeover, arn, "karpenter-controller")["role"],
        )
    return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _statements(takeover: Takeover, role: Resource) -> Iterator[Tree]:
    name, state = role.required("name"), takeover.state
    own = [
        r for r in state.of("aws_iam_role_policy", "aws_iam_role_policy_attachment") if r.text("role") == name
    ]
    attached = {resource.text("policy_arn") for resource in own}
    for policy in (*own, *(p for p in state.of("aws_iam_policy") if p.text("arn") in attached)):
        with suppress(ValueError, LookupError, TypeError):
            yield from (
                each
                for each in _listed(json.loads(policy.whole["policy"])["Statement"])
                if isinstance(each, dict)
            )


def _resources_of(statements: list[Tree], action: str) -> list[str]:
    allowing = (
        each for each in statements if each.get("Effect") == "Allow" and action in _listed(each.get("Action"))
    )
    return sorted({str(arn) for each in allowing for arn in _listed(each.get("Resource", "*"))})


def _untagged(takeover: Takeover, subnet_ids: list[str], node_group_id: str | None) -> str:
    """The library gives these the discovery tag. If that were news, Karpenter could replace all its nodes."""
    group_id = node_group_id or takeover.primary_security_group_id or ""
    known = {r.id: r.tags.get(DISCOVERY_TAG) for r in takeover.state.of("aws_subnet", "aws_security_group")}
    known.setdefault(group_id, None)
    known |= {tag.required("resource_id"): tag.text("value") for tag in _tags(takeover)}
    lacking = [id_ for id_ in (group_id, *subnet_ids) if known.get(id_, takeover.name) != takeover.name]
    return (
        f"the state shows no tag {DISCOVERY_TAG}={takeover.name} on {', '.join(lacking)}" if lacking else ""
    )


def _tags(takeover: Takeover) -> list[Resource]:
    return [tag for tag in takeover.state.of("aws_ec2_tag") if tag.text("key") == DISCOVERY_TAG]


def _claim_tags(takeover: Takeover, subnet_ids: list[str]) -> None:
    """An import makes sure of a tag that the state does not show, where a create would overwrite it."""
    in_state = {tag.text("resource_id"): tag for tag in _tags(takeover)}
    places = {f"ec2.Tag/discovery-{id_}": id_ for id_ in subnet_ids}
    if (primary := takeover.primary_security_group_id) and "ec2.SecurityGroup/nodes" not in takeover.claims:
        places[f"ec2.Tag/eks-{DISCOVERY_TAG}"] = primary
    for address, id_ in places.items():
        takeover.claims[address] = Claim(f"{id_},{DISCOVERY_TAG}", in_state.get(id_))
    if set(subnet_ids) - in_state.keys() - identifiers(takeover.state.of("aws_subnet")):
        takeover.notes.append(
            f"The import of a subnet's {DISCOVERY_TAG} fails unless that tag is {takeover.name}. "
            "If Karpenter may launch nodes there, delete the line from `imports` to have the tag set."
        )


def _node_role(takeover: Takeover, arn: str, controller: Resource, node_roles: dict[str, NodeRole]) -> Tree:
    role = takeover.state.find("aws_iam_role", arn=arn)
    others = [r for r in takeover.state.resources if r.managed and r not in (role, controller)]
    users = [
        r for r in others if r.type not in _ABOUT_A_ROLE and not r.type.startswith("kubernetes_config_map")
    ]
    if role and identifiers([role]) & references(users):  # An instance profile, say.
        takeover.shared.add(role)
    settings, key = node_role(takeover, arn, "karpenter", "nodes", shared=False)
    node_roles[arn] = NodeRole(key, by_us=True)
    return settings


def _claim_queue(takeover: Takeover, arns: list[str]) -> None:
    state = takeover.state
    queue = next((queue for queue in state.of("aws_sqs_queue") if queue.text("arn") in arns), None)
    if queue is None:
        return
    takeover.claim("sqs.Queue/karpenter", queue)
    if policy := state.find("aws_sqs_queue_policy", queue_url=queue.id):
        takeover.claim("sqs.QueuePolicy/karpenter", policy, queue.id)
    targets = state.of("aws_cloudwatch_event_target")
    rules = filter(takeover.is_near, state.of("aws_cloudwatch_event_rule"))
    for rule in (rule for rule in rules if rule.text("event_bus_name") in (None, "default")):
        name, pattern = rule.required("name"), rule.text("event_pattern") or ""
        key = next((key for key, (_, detail) in EVENTS.items() if json.dumps(detail) in pattern), None)
        its_own = [target for target in targets if target.text("rule") == name]
        is_free = key and f"cloudwatch.EventRule/karpenter-{key}" not in takeover.claims
        if is_free and [target.text("arn") for target in its_own] == [queue.text("arn")]:
            takeover.claim(f"cloudwatch.EventRule/karpenter-{key}", rule, name)
            id_ = f"{name}/{its_own[0].required('target_id')}"
            takeover.claim(f"cloudwatch.EventTarget/karpenter-{key}", its_own[0], id_)
