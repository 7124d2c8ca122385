"""Typical times on AWS, as users report them. None was measured by this project."""

from eks_components.facts import tokens

OTHER_SECONDS = 1
_SECONDS_TO_CREATE = {
    tokens.CLUSTER: 600,
    "aws:eks/identityProviderConfig:IdentityProviderConfig": 600,
    tokens.CAPABILITY: 350,
    tokens.FARGATE_PROFILE: 210,
    tokens.NODE_GROUP: 180,
    tokens.AUTO_SCALING_GROUP: 60,
    tokens.ADDON: 25,  # The median in public Terraform logs of vpc-cni, kube-proxy and coredns.
    "aws:ec2/natGateway:NatGateway": 100,
    "aws:ec2/vpcEndpoint:VpcEndpoint": 60,
    "aws:sqs/queue:Queue": 25,
    "aws:sqs/queuePolicy:QueuePolicy": 25,
    tokens.KMS_KEY: 15,
    tokens.VPC: 12,
    tokens.INSTANCE_PROFILE: 6,
    tokens.LAUNCH_TEMPLATE: 6,
}


def seconds_to_create(type_: str) -> int:
    return _SECONDS_TO_CREATE.get(type_, OTHER_SECONDS)
