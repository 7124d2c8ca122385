"""The roles of a cluster that is written by hand. Each comes with its policies' attachments."""

import json

import pulumi_aws as aws

_NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"]


def for_cluster(with_policy=True):
    return _role("eks", ["AmazonEKSClusterPolicy"] if with_policy else [])


def for_nodes():
    return _role("ec2", _NODE_POLICIES)


def _role(service, policies):
    principal = {"Service": f"{service}.amazonaws.com"}
    statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    role = aws.iam.Role(service, assume_role_policy=trust)
    attachments = [
        aws.iam.RolePolicyAttachment(policy, role=role.name, policy_arn=f"arn:aws:iam::aws:policy/{policy}")
        for policy in policies
    ]
    return role, attachments
