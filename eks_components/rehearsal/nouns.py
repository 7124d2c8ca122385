"""What resources are called in a report, one or several."""

import re

from eks_components.facts import tokens

# The resources that a list gives by name, in its order. The others are counted.
NAMED = {
    tokens.CLUSTER: "cluster",
    tokens.NODE_GROUP: "node group",
    tokens.AUTO_SCALING_GROUP: "node group",
    tokens.FARGATE_PROFILE: "Fargate profile",
    tokens.ADDON: "add-on",
    tokens.CAPABILITY: "capability",
    tokens.CONFIG_MAP: "ConfigMap",
}
_NOUNS = {
    **NAMED,
    tokens.GROUP_TAG: "tag",
    "aws:ec2/eip:Eip": "Elastic IP",
    "aws:ec2/natGateway:NatGateway": "NAT gateway",
    tokens.VPC: "VPC",
    "aws:iam/openIdConnectProvider:OpenIdConnectProvider": "OIDC provider",
    tokens.ROLE: "IAM role",
    tokens.ROLE_POLICY_ATTACHMENT: "policy attachment",
    tokens.KMS_KEY: "KMS key",
}


def noun_of(type_: str) -> str:
    kind = type_.rpartition(":")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind).lower() if type_.startswith("aws:") else kind
    return _NOUNS.get(type_, words)


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else plural(noun)}"
