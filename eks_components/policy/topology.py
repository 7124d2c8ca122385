"""Which compute, add-ons, access and roles belong to which cluster."""

import base64
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy.aws_auth import is_aws_auth
from eks_components.policy.stack import Node, Stack, Target
from eks_components.policy.values import blocks, dig, is_true, text
from eks_components.render.names import CLUSTER_TAG

_BOOTSTRAP = re.compile(rb"node\.eks\.aws/|/etc/eks/bootstrap\.sh|settings\.kubernetes|Start-EKSBootstrap")


@dataclass(frozen=True)
class Compute:
    """A managed group, a self-managed group or a Fargate profile."""

    node: Node
    role: Target | None
    template: Node | None = None


@dataclass
class Cluster:
    node: Node | None
    """None for a cluster that another stack or tool made."""
    compute: list[Compute] = field(default_factory=list)
    addons: list[Node] = field(default_factory=list)
    entries: list[Node] = field(default_factory=list)
    aws_auth: list[Node] = field(default_factory=list)
    """The ConfigMaps and patches that write its data."""

    @property
    def auth_mode(self) -> str:
        mode = self.node.get("accessConfig", "authenticationMode") if self.node else UNKNOWN
        return str(mode or "CONFIG_MAP")

    @property
    def effective_aws_auth(self) -> list[Node]:
        """In `API` mode EKS ignores the ConfigMap."""
        return [] if self.auth_mode == "API" else self.aws_auth

    @property
    def is_auto_mode(self) -> bool:
        return self.node is not None and is_true(self.node.get("computeConfig", "enabled"))


def clusters(stack: Stack) -> list[Cluster]:
    return stack.derive(_clusters)


def role(stack: Stack, node: Node, key: str, value: Any = None) -> Target | None:
    """The role in an input. One from outside the stack goes by its name, which attachments use."""
    found = stack.target(node, key, tokens.ROLE, value)
    if not isinstance(found, str):
        return found
    name = found.rpartition("/")[2]
    return next(iter(stack.named(tokens.ROLE, name)), name)


def cluster_of_object(stack: Stack, node: Node) -> Node | None:
    """The cluster of this stack from which the provider of a Kubernetes object was made."""
    provider = stack.provider(node)
    sources = stack.sources(provider, "kubeconfig", tokens.CLUSTER) if provider else []
    return sources[0] if len(sources) == 1 else None


def policies_by_role(stack: Stack) -> dict[Target | None, list[Node]]:
    found: dict[Target | None, list[Node]] = defaultdict(list)
    for policy in stack.of_type(tokens.ROLE_POLICY_ATTACHMENT, tokens.ROLE_POLICY):
        if owner := role(stack, policy, "role"):
            found[owner].append(policy)
    return dict(found)


def template_reference(group: Node) -> tuple[str, Any]:
    """The top-level input in which a group names its launch template, and the block that does."""
    if group.get("mixedInstancesPolicy") is not None:
        block = group.get("mixedInstancesPolicy", "launchTemplate", "launchTemplateSpecification")
        return "mixedInstancesPolicy", block
    return "launchTemplate", group.get("launchTemplate")


def _clusters(stack: Stack) -> list[Cluster]:
    own = stack.of_type(tokens.CLUSTER)
    found: dict[Target, Cluster] = {node: Cluster(node) for node in own}

    def at(target: Target) -> Cluster:
        return found.setdefault(target, Cluster(None))

    for node in stack.of_type(tokens.NODE_GROUP):
        compute = Compute(node, role(stack, node, "nodeRoleArn"), _template(stack, node))
        at(_named_cluster(stack, node)).compute.append(compute)
    for node in stack.of_type(tokens.FARGATE_PROFILE):
        compute = Compute(node, role(stack, node, "podExecutionRoleArn"))
        at(_named_cluster(stack, node)).compute.append(compute)
    for node in stack.of_type(tokens.AUTO_SCALING_GROUP):
        template = _template(stack, node)
        if target := _cluster_of_group(stack, node, template, own):
            at(target).compute.append(Compute(node, _instance_role(stack, template), template))
    for node in stack.of_type(tokens.ADDON):
        at(_named_cluster(stack, node)).addons.append(node)
    for node in stack.of_type(tokens.ACCESS_ENTRY):
        at(_named_cluster(stack, node)).entries.append(node)
    candidates = list(found)
    for node in stack.of_type(tokens.CONFIG_MAP, tokens.CONFIG_MAP_PATCH):
        writes = is_aws_auth(node) and (node.type == tokens.CONFIG_MAP or node.get("data"))
        if writes and (target := _cluster_of_config_map(stack, node, candidates)):
            found[target].aws_auth.append(node)
    return list(found.values())


def _named_cluster(stack: Stack, node: Node) -> Target:
    """Where even the sources of the name are unknown, the resource stands alone."""
    sources = " ".join(sorted(node.property_dependencies.get("clusterName", ())))
    return stack.target(node, "clusterName", tokens.CLUSTER) or sources or node.urn


def _template(stack: Stack, group: Node) -> Node | None:
    if group.get("launchConfiguration"):
        found = stack.target(group, "launchConfiguration", tokens.LAUNCH_CONFIGURATION)
    else:
        key, block = template_reference(group)
        names = [dig(block, name) for name in ("id", "name", "launchTemplateId", "launchTemplateName")]
        found = stack.target(group, key, tokens.LAUNCH_TEMPLATE, next(filter(text, names), UNKNOWN))
    return found if isinstance(found, Node) else None


def _instance_role(stack: Stack, template: Node | None) -> Target | None:
    if template is None:
        return None
    given = template.get("iamInstanceProfile")
    name = text(given) or text(dig(given, "arn")) or text(dig(given, "name")) or UNKNOWN
    profile = stack.target(template, "iamInstanceProfile", tokens.INSTANCE_PROFILE, name)
    return role(stack, profile, "role") if isinstance(profile, Node) else None


def _cluster_of_group(stack: Stack, group: Node, template: Node | None, own: list[Node]) -> Target | None:
    """An Auto Scaling group does not name its cluster. Its tags or its user data give that away."""
    keys = (text(tag.get("key")) for tag in blocks(group.get("tags")))
    name = next((key.removeprefix(CLUSTER_TAG) for key in keys if key.startswith(CLUSTER_TAG)), None)
    if name:
        return stack.target(group, "tags", tokens.CLUSTER, name)
    sources = stack.sources(group, "tags", tokens.CLUSTER)
    for key in ("userData", "userDataBase64"):
        sources += stack.sources(template, key, tokens.CLUSTER) if template else []
    if sources:
        return sources[0]
    if template and _bootstraps_a_node(template):
        return own[0] if len(own) == 1 else group.urn
    return None


def _bootstraps_a_node(template: Node) -> bool:
    user_data = text(template.get("userData")) or text(template.get("userDataBase64"))
    try:
        return bool(_BOOTSTRAP.search(user_data.encode()) or _BOOTSTRAP.search(base64.b64decode(user_data)))
    except ValueError:
        return False


def _cluster_of_config_map(stack: Stack, node: Node, candidates: list[Target]) -> Target | None:
    """The cluster that its provider was made from, else the one that it waits for, else the only one."""
    if direct := cluster_of_object(stack, node):
        return direct
    awaited: list[Target] = [c for c in candidates if isinstance(c, Node) and stack.waits_for(node, c)]
    return next((options[0] for options in (awaited, candidates) if len(options) == 1), None)
