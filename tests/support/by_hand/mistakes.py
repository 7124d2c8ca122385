"""A cluster as people write one by hand. Its config switches on one well-known mistake or another."""

import base64
import json

import pulumi
import pulumi_aws as aws
from pulumi import ResourceOptions

from tests.support.by_hand import roles

config = pulumi.Config()
subnets = config.require_object("cluster")["subnet_ids"]
dropped = config.get_object("drop") or []
delete_first = False if config.get_bool("create_first") else None

cluster_role, cluster_needs = roles.for_cluster(with_policy="cluster policy" not in dropped)
node_role, node_needs = roles.for_nodes()
cluster = aws.eks.Cluster(
    "cluster",
    name="by-hand",
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": subnets},
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": False},
    kubernetes_network_config={"service_ipv4_cidr": config.get("service_cidr") or "172.20.0.0/16"},
    enabled_cluster_log_types=config.get_object("logs") or [],  # EKS makes a log group, and leaves it.
    opts=ResourceOptions(depends_on=cluster_needs, delete_before_replace=delete_first),
)

if "admin" not in dropped:
    caller = aws.iam.get_session_context_output(arn=aws.get_caller_identity_output().arn).issuer_arn
    admin = aws.eks.AccessEntry("admin", cluster_name=cluster.name, principal_arn=caller)
    aws.eks.AccessPolicyAssociation(
        "admin",
        cluster_name=cluster.name,
        principal_arn=admin.principal_arn,
        policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
        access_scope={"type": "cluster"},
    )
if "node entry" not in dropped:
    node_needs.append(
        aws.eks.AccessEntry("nodes", cluster_name=cluster.name, principal_arn=node_role.arn, type="EC2_LINUX")
    )

for position, instance_type in enumerate(config.require_object("groups")):
    aws.eks.NodeGroup(
        f"workers-{position}",
        node_group_name=f"workers-{position}",
        cluster_name=cluster.name,
        node_role_arn=node_role.arn,
        subnet_ids=subnets,
        instance_types=[instance_type],
        scaling_config={"min_size": 1, "desired_size": 1, "max_size": 1},
        opts=ResourceOptions(depends_on=node_needs, delete_before_replace=delete_first),
    )

if config.get_bool("look_up"):
    endpoint = aws.eks.get_cluster_output(name="by-hand").endpoint
    user_data = endpoint.apply(lambda url: base64.b64encode(f"server={url}".encode()).decode())
    aws.ec2.LaunchTemplate("custom", user_data=user_data)

if config.get_bool("retain"):
    keep = ResourceOptions(retain_on_delete=True)
    read = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]}
    aws.iam.Role("kept", name="kept-role", assume_role_policy=node_role.assume_role_policy, opts=keep)
    aws.iam.Policy("kept", name="kept-policy", policy=json.dumps(read), opts=keep)  # Its id is an ARN.
