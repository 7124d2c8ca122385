"""What terraform-aws-eks's `karpenter` module makes: two roles, a queue, and the rules that feed it.

All is found from the controller's policy, which names the role that it passes to nodes, and the queue.
"""

import json
from dataclasses import dataclass

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.identities import ASSOCIATION, has_agent, irsa_account, role_users
from eks_components.adopt.terraform.policies import resources_of, rights, service_accounts
from eks_components.adopt.terraform.roles import role_settings
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.render.karpenter import EVENTS


@dataclass(frozen=True)
class Karpenter:
    controller: Resource  # Its role.
    association: Resource | None  # None: it has that role by IRSA.
    node_role_arn: str
    queue_arns: list[str]
    node_role: Resource | None
    profile: Resource | None  # An instance profile of that role which no group uses.

    @property
    def resources(self) -> list[Resource]:
        return [each for each in (self.controller, self.node_role, self.profile) if each]


def find_karpenter(takeover: Takeover, groups: list[Group]) -> Karpenter | None:
    for role in takeover.state.of("aws_iam_role"):
        users = role_users(takeover, role.required("arn"))
        statements = rights(takeover, role) if users or service_accounts(takeover, role) else []
        if not (
            resources_of(statements, "ec2:RunInstances") and "karpenter" in json.dumps(statements).lower()
        ):
            continue
        passed = resources_of(statements, "iam:PassRole")
        if len(passed) != 1 or "*" in passed[0]:
            return _declined(takeover, "its policy names no single role for nodes")
        if users and ([user.type for user in users] != [ASSOCIATION] or not has_agent(takeover)):
            return _declined(takeover, "it shares its role, or the state has no Pod Identity agent")
        if why := takeover.declined.get(("karpenter",)):
            return _declined(takeover, f"a spec's check refuses it: {why.rstrip('.')}")
        of_groups, name = {group.profile for group in groups}, passed[0].rpartition("/")[2]
        profiles = takeover.state.of("aws_iam_instance_profile")
        return Karpenter(
            controller=role,
            association=next(iter(users), None),
            node_role_arn=passed[0],
            queue_arns=resources_of(statements, "sqs:ReceiveMessage"),
            node_role=takeover.state.find("aws_iam_role", arn=passed[0]),
            profile=next((p for p in profiles if p.text("role") == name and p not in of_groups), None),
        )
    return None


def _declined(takeover: Takeover, why: str) -> Karpenter | None:
    takeover.notes.append(f"Karpenter is adopted as a workload identity at most, since {why}.")
    return None


def karpenter_settings(takeover: Takeover, found: Karpenter, node_role: Tree) -> Tree:
    """The setting `karpenter`. `node_role` are the settings of its nodes' role."""
    if association := found.association:
        id_ = f"{takeover.name},{association.required('association_id')}"
        takeover.claim("eks.PodIdentityAssociation/karpenter-controller", association, id_)
        account = {key: association.text(key) for key in ("namespace", "service_account")}
    else:
        account = irsa_account(takeover, found.controller)
    profile = None if found.profile in takeover.shared else found.profile
    if profile:
        takeover.claim("iam.InstanceProfile/karpenter", profile, profile.required("name"))
    _claim_queue(takeover, found.queue_arns)
    takeover.comment("karpenter", text="Its chart, NodePools and EC2NodeClasses stay as you install them.")
    return compact(
        namespace=unless(account["namespace"], "kube-system"),
        service_account=unless(account["service_account"], "karpenter"),
        mode=account.get("mode"),
        instance_profile=bool(profile) or None,
        **node_role,
        controller_role=role_settings(takeover, found.controller.required("arn"), "karpenter-controller")[
            "role"
        ],
    )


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
