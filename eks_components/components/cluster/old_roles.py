"""Whether nodes may still need a role that the program has dropped, as after a drain that failed."""

import re
from typing import Any

import pulumi_aws as aws
from pulumi import Output

from eks_components.components.core.lookups import Lookups
from eks_components.render.names import CLUSTER_TAG


def existing(roles: list[str], lookups: Lookups) -> Output[list[str]]:
    """Those of these names, in any case, that IAM has. A role that we made is deleted after its nodes."""
    if not roles:
        return Output.from_input([])
    pattern = f"(?i)^({'|'.join(map(re.escape, roles))})$"
    return lookups.ask(aws.iam.get_roles_output, name_regex=pattern).apply(lambda answer: answer.names or [])


def in_use(roles: list[str], cluster: Output[str], lookups: Lookups) -> Output[list[str]]:
    """Those that a managed group or a running instance of the cluster has."""

    def used(found: list[str]) -> Any:
        if not found:
            return []
        answers = Output.all(_of_groups(cluster, lookups), *(_instances(n, cluster, lookups) for n in found))
        return answers.apply(lambda a: [n for n, ids in zip(found, a[1:], strict=True) if ids or n in a[0]])

    return existing(roles, lookups).apply(used)


def _of_groups(cluster: Output[str], lookups: Lookups) -> Output[list[str]]:
    def role_of(name: str) -> Output[str]:
        group = lookups.ask(aws.eks.get_node_group_output, cluster_name=cluster, node_group_name=name)
        return group.apply(lambda answer: answer.node_role_arn.rpartition("/")[2])

    listed = lookups.ask(aws.eks.get_node_groups_output, cluster_name=cluster)
    return listed.apply(lambda answer: Output.all(*map(role_of, answer.names or [])))


def _instances(role: str, cluster: Output[str], lookups: Lookups) -> Output[list[str]]:
    def having(profiles: Any) -> Any:
        if not profiles.arns:
            return []
        filters = [
            {"name": "iam-instance-profile.arn", "values": profiles.arns},
            {"name": "tag-key", "values": [Output.concat(CLUSTER_TAG, cluster)]},
        ]
        return lookups.ask(aws.ec2.get_instances_output, filters=filters).apply(lambda answer: answer.ids)

    return lookups.ask(aws.iam.get_instance_profiles_output, role_name=role).apply(having)
