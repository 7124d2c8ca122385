"""Generated names. They are stored in users' stacks, so no function here may change its result."""

import hashlib
import re
from typing import Any

SUFFIX_LENGTH = 26  # What the provider appends to a `name_prefix`.
CLUSTER_TAG = "kubernetes.io/cluster/"  # With the name of the cluster after it.

CLUSTER_LIMIT = 100
ROLE_LIMIT = 64
POLICY_LIMIT = 128
NODE_GROUP_LIMIT = 63
QUEUE_LIMIT = 80
EVENT_RULE_LIMIT = 64
LAUNCH_TEMPLATE_LIMIT = 125
INSTANCE_PROFILE_LIMIT = 128
SECURITY_GROUP_LIMIT = 255
AUTO_SCALING_GROUP_LIMIT = 255


def digest(*parts: str, length: int = 6) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:length]


def fit(text: str, room: int) -> str:
    """`text` in at most `room` characters that any AWS name may hold.

    Text that had to change ends in a hash of the original, so two names stay two.
    """
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", text).lstrip("-_")
    if safe == text and 0 < len(safe) <= room:
        return safe
    return f"{safe[: room - 7]}-{digest(text)}".lstrip("-")


def prefix(text: str, limit: int) -> str:
    """A `name_prefix` that leaves room for the provider's suffix under `limit`."""
    text = f"x{text}" if len(text) < 2 else text  # EC2 wants three characters.
    return _avoiding("sg-", text, limit - SUFFIX_LENGTH - 1) + "-"


def _avoiding(reserved: str, text: str, room: int) -> str:
    fitted = fit(text, room)
    return fit(f"x{text}", room) if f"{fitted}-".lower().startswith(reserved) else fitted


def own_prefix(text: str, limit: int) -> str:
    """A prefix that the user wrote: as it is if it fits, so that an adopted resource keeps its own."""
    return text if len(text) <= limit - SUFFIX_LENGTH else prefix(text, limit)


def generated_from(name: str, name_prefix: str) -> bool:
    """Whether the provider could have made `name` from `name_prefix`."""
    return name.startswith(name_prefix) and len(name) == len(name_prefix) + SUFFIX_LENGTH


def cluster_name(name_prefix: str, seed: str, generation: int) -> str:
    """The log group must precede the cluster, so the provider cannot be left to name it."""
    suffix = digest(seed, str(generation))
    return f"{fit(name_prefix.rstrip('-'), CLUSTER_LIMIT - len(suffix) - 1)}-{suffix}"


def per_generation(name: str, generation: int) -> str:
    return name if generation == 1 else f"{name}-g{generation}"


def auto_nameable(text: str) -> str:
    """A logical name from which Pulumi can name a Fargate profile or a placement group."""
    return _avoiding("eks-", text, 92)


def arn_key(arn: str) -> str:
    """A readable key for a principal or policy, which differs whenever the ARN does."""
    return f"{fit(arn.rpartition('/')[2], 40)}-{digest(arn)}"


def without_path(arn: str) -> str:
    """A role's ARN as aws-auth needs it: the authenticator never sees the path."""
    head, separator, rest = arn.partition(":role/")
    return f"{head}{separator}{rest.rpartition('/')[2]}" if separator else arn


def of_group(stem: str, kind: str, name: str | None, name_prefix: str | None) -> dict[str, Any]:
    return choose(
        name, name_prefix, stem, NODE_GROUP_LIMIT if kind == "managed" else AUTO_SCALING_GROUP_LIMIT
    )


def choose(name: str | None, name_prefix: str | None, stem: str, limit: int) -> dict[str, Any]:
    """The provider's naming argument: the user's name, else their prefix, else a prefix from `stem`."""
    if name:
        return {"name": name}
    return {"name_prefix": own_prefix(name_prefix, limit) if name_prefix else prefix(stem, limit)}
