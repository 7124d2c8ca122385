"""Every AWS call that was made, and the permissions that those calls need."""

import re
from dataclasses import replace

from eks_components.sandbox.cloud import client
from eks_components.sandbox.cloud.base.calls import Call

READS = re.compile(r"Describe|Get|List|Head|Search|AssumeRole")
PASSES_ROLE = re.compile(r"'(roleArn|nodeRole|nodeRoleArn|podExecutionRoleArn|serviceAccountRoleArn)'")
PERMISSIONS = {  # Where a call's permission has another name.
    "s3:HeadObject": "s3:GetObject",
    "s3:CopyObject": "s3:PutObject",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
}
NAMES = [
    "nodegroupName",
    "addonName",
    "fargateProfileName",
    "principalArn",
    "associationId",
    "name",
    "clusterName",
    "AutoScalingGroupName",
    "RoleName",
    "InstanceProfileName",
    "PolicyName",
    "PolicyArn",
    "LaunchTemplateId",
    "LaunchTemplateName",
    "GroupId",
    "GroupName",
    "SubnetId",
    "RouteTableId",
    "VpcId",
    "KeyId",
    "logGroupName",
    "QueueName",
    "Name",
]


def is_mutating(call: Call) -> bool:
    return not READS.match(call.action)


def describe(call: Call) -> str:
    return f"{call.name} {_resource(call)}".strip()


def _resource(call: Call) -> str:
    return next((str(call[name]) for name in NAMES if name in call), "")


class Journal:
    def __init__(self) -> None:
        self.calls: list[client.Call] = []
        self.iam_actions: set[str] = set()

    def record(self, call: Call) -> int:
        index = len(self.calls)
        self.calls.append(
            client.Call(
                index=index,
                service=call.service,
                action=call.action,
                caller=call.caller.principal.arn,
                region=call.region.name,
                mutating=is_mutating(call),
                resource=_resource(call),
                error=None,
            )
        )
        self.iam_actions |= {PERMISSIONS.get(call.name, call.name), *_implied(call)}
        return index

    def failed(self, index: int, code: str) -> None:
        self.calls[index] = replace(self.calls[index], error=code)


def _implied(call: Call) -> set[str]:
    """Permissions that AWS checks on behalf of a call, besides the call's own."""
    if not is_mutating(call):
        return set()
    implied = set()
    if call.action == "AddRoleToInstanceProfile" or PASSES_ROLE.search(str(call.params)):
        implied.add("iam:PassRole")
    if call.action in ("CreateCluster", "CreateNodegroup", "CreateFargateProfile", "CreateAutoScalingGroup"):
        implied.add("iam:CreateServiceLinkedRole")
    if call.pick("launchTemplate", "LaunchTemplate", "MixedInstancesPolicy"):
        implied |= {"ec2:RunInstances", "ec2:CreateTags", "iam:PassRole"}
    if "encryptionConfig" in call:
        implied |= {"kms:CreateGrant", "kms:DescribeKey"}
    if call.get("TagSpecifications"):
        implied.add("ec2:CreateTags")
    if call.action.startswith(("Create", "PutRule")) and (call.get("tags") or call.get("Tags")):
        if call.service == "iam":
            implied.add(f"iam:Tag{call.action.removeprefix('Create')}")
        elif call.service in ("eks", "kms", "logs", "events"):
            implied.add(f"{call.service}:TagResource")
        elif call.service == "sqs":
            implied.add("sqs:TagQueue")
    return implied
