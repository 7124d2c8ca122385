"""Writes docs/deployer-policy.json from the sandbox's journal: `python -m tests.teams.permissions`."""

import json
from concurrent.futures import ThreadPoolExecutor

from eks_components.sandbox import Sandbox
from tests.support.features import COMPUTE, IDENTITY
from tests.support.repository import ROOT, STACKS, stack_spec
from tests.support.specs import SMALL, edited

POLICY = ROOT / "docs" / "deployer-policy.json"

# What these runs do not show, from knowledge of the provider and of AWS. Nothing has tested this list.
NOT_SEEN = [
    # Other edits of a live cluster: encryption, keys, trust, boundaries, logs, routes and endpoints.
    "ec2:ModifyVpcEndpoint",
    "ec2:ReplaceRoute",
    "ec2:ReplaceRouteTableAssociation",
    "eks:AssociateEncryptionConfig",
    "eks:UpdatePodIdentityAssociation",
    "iam:DeleteRolePermissionsBoundary",
    "iam:PutRolePermissionsBoundary",
    "iam:UpdateAssumeRolePolicy",
    "iam:UpdateRole",
    "iam:UpdateRoleDescription",
    "logs:AssociateKmsKey",
    "logs:DeleteRetentionPolicy",
    "logs:DisassociateKmsKey",
    # A role's `managed_policies`, and the key's `aliases`.
    "iam:CreatePolicy",
    "iam:CreatePolicyVersion",
    "iam:DeletePolicy",
    "iam:DeletePolicyVersion",
    "iam:GetPolicy",
    "iam:GetPolicyVersion",
    "iam:ListPolicyVersions",
    "iam:TagPolicy",
    "iam:UntagPolicy",
    "kms:CreateAlias",
    "kms:DeleteAlias",
    "kms:ListAliases",
    "kms:UpdateAlias",
    # A roll that is still under way, which the sandbox's never are.
    "autoscaling:CancelInstanceRefresh",
    "autoscaling:DescribeInstanceRefreshes",
    # Interfaces that the CNI has left behind, which the sweep or the provider deletes.
    "ec2:DeleteNetworkInterface",
    "ec2:DetachNetworkInterface",
    # What EKS and Auto Scaling may look up as the caller, to check a launch template.
    "ec2:DescribeImages",
    "ec2:DescribeKeyPairs",
]

# What each lookup of the components calls. Some are made only when an update has gone wrong.
LOOKUPS = {
    "autoscaling.get_ami_ids": ["autoscaling:DescribeAutoScalingGroups"],
    "autoscaling.get_group": ["autoscaling:DescribeAutoScalingGroups"],
    "cloudwatch.get_log_group": ["logs:DescribeLogGroups", "logs:ListTagsForResource"],
    "cloudwatch.get_log_groups": ["logs:DescribeLogGroups"],
    "ec2.get_elastic_ip": ["ec2:DescribeAddresses", "ec2:DescribeAddressesAttribute"],
    "ec2.get_instance_type": ["ec2:DescribeInstanceTypes"],
    "ec2.get_instances": ["ec2:DescribeInstances"],
    "ec2.get_launch_template": ["ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions"],
    "ec2.get_nat_gateway": ["ec2:DescribeNatGateways"],
    "ec2.get_route_table": ["ec2:DescribeRouteTables"],
    "ec2.get_route_tables": ["ec2:DescribeRouteTables"],
    "ec2.get_subnet": ["ec2:DescribeSubnets"],
    "ec2.get_vpc": ["ec2:DescribeVpcs", "ec2:DescribeVpcAttribute", "ec2:DescribeRouteTables"],
    "eks.get_access_entry": ["eks:DescribeAccessEntry"],
    "eks.get_addon": ["eks:DescribeAddon"],
    "eks.get_addon_version": ["eks:DescribeAddonVersions"],
    "eks.get_cluster": ["eks:DescribeCluster"],
    "eks.get_clusters": ["eks:ListClusters"],
    "eks.get_node_group": ["eks:DescribeNodegroup"],
    "eks.get_node_groups": ["eks:ListNodegroups"],
    "get_availability_zones": ["ec2:DescribeAvailabilityZones"],
    "get_caller_identity": ["sts:GetCallerIdentity"],
    "get_partition": [],
    "get_region": [],
    "iam.get_instance_profiles": ["iam:ListInstanceProfilesForRole"],
    "iam.get_role": ["iam:GetRole"],
    "iam.get_role_policies": ["iam:ListRolePolicies"],
    "iam.get_role_policy_attachments": ["iam:ListAttachedRolePolicies"],
    "iam.get_roles": ["iam:ListRoles"],
    "iam.get_session_context": ["iam:GetRole"],
    "ssm.get_parameter": ["ssm:GetParameter"],
    "vpc.get_security_group_rule": ["ec2:DescribeSecurityGroupRules"],
    "vpc.get_security_group_rules": ["ec2:DescribeSecurityGroupRules"],
}
SWEEP = [
    "ec2:DeleteNetworkInterface",
    "ec2:DeleteSecurityGroup",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSecurityGroups",
    "eks:ListClusters",
]
CLEANUP = [
    "ec2:DescribeInstances",
    "elasticloadbalancing:DescribeLoadBalancers",
    "elasticloadbalancing:DescribeTags",
    "elasticloadbalancing:DescribeTargetGroups",
]
EXPECTED = {*NOT_SEEN, *SWEEP, *CLEANUP, *(action for actions in LOOKUPS.values() for action in actions)}

# How each spec differed on the day before, so that the second deploy makes the calls of an update.
BEFORE = {
    "dev": {
        "version": "1.34",
        "auth_mode": "CONFIG_MAP",
        "logs": {"types": ["api"], "retention_days": 7},
        "node_groups": {"general": {"max_size": 3, "disk_gb": 30}},
    },
    "ipv6": {
        "node_security_group": {"rules": {"web": {"port": 8081}}},
        "node_groups": {"own": {"max_size": 3, "disk_gb": 30}},
        "addons": {"coredns": {"values": {"replicaCount": 3}}},
    },
    "identity": {
        "capabilities": {"argocd": {"admins": {"users": []}}},
        "access_entries": {"dev": {"groups": ["developers"]}},
        "workload_identities": {"web": {"role": {"policies": {"read": "AmazonS3ReadOnlyAccess"}}}},
    },
}
OLD_TAGS = {"tags": {"dropped": "yes"}}
PLACED = edited(SMALL, {"node_groups": {"a": {"placement": {"strategy": "spread"}}}})
_HELD = {"kind": "self_managed", "warm_pool": True, "lifecycle_hooks": {"up": {"transition": "launch"}}}
WARM = edited(SMALL, {"node_groups": {"a": _HELD}})
SPECS = {name: stack_spec(name) for name in STACKS} | {
    "compute": COMPUTE,
    "identity": IDENTITY,
    "placed": PLACED,
    "warm": WARM,
}


def live(sandbox, name, spec):
    stack = sandbox.stack(spec=edited(edited(spec, OLD_TAGS), BEFORE.get(name, {})), name=name)
    stack.up(check=True)
    stack.set_spec(spec | {"protect": False, "deletion_protection": False})
    stack.up("--refresh", check=True)
    stack.destroy(check=True)


def record():
    """The actions that were called, and those that AWS would check on their behalf."""
    with Sandbox() as sandbox, ThreadPoolExecutor(3) as pool:
        for run in [pool.submit(live, sandbox, name, spec) for name, spec in SPECS.items()]:
            run.result()
        called = {f"{call.service}:{call.action}" for call in sandbox.cloud.journal()}
        return called, set(sandbox.cloud.iam_actions()) - called


def document(called, implied):
    groups = {
        "CalledInTheSandbox": called,
        "ImpliedByThoseCalls": implied,
        "NotSeen": EXPECTED - called - implied,
    }
    statements = [
        {"Sid": name, "Effect": "Allow", "Action": sorted(actions), "Resource": "*"}
        for name, actions in groups.items()
    ]
    return {"Version": "2012-10-17", "Statement": statements}


def allowed():
    return {action for each in json.loads(POLICY.read_text())["Statement"] for action in each["Action"]}


if __name__ == "__main__":
    POLICY.write_text(json.dumps(document(*record()), indent=2) + "\n")
