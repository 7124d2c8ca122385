"""A small spec, and the means to vary it."""

NETWORK = {
    "vpc_id": "vpc-0a1b2c3d4e5f60001",
    "subnet_ids": ["subnet-0a1b2c3d4e5f60001", "subnet-0a1b2c3d4e5f60002"],
}
# As little as will run: no VPC, key, logs or security group of its own, and one node in a group.
SMALL = {
    "name_prefix": "small",
    "version": "1.33",
    "network": NETWORK,
    "encryption": False,
    "logs": {"types": []},
    "security_group": False,
    "node_group_defaults": {"min_size": 1, "desired_size": 1, "max_size": 3},
}
SELF_MANAGED = {"kind": "self_managed"}


def role(name):
    """In the sandbox's account."""
    return f"arn:aws:iam::123456789012:role/{name}"


def edited(spec, edits):
    """A deep merge, in which None removes a key."""
    result = dict(spec)
    for key, value in edits.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = edited(old if isinstance(old := result.get(key), dict) else {}, value)
        else:
            result[key] = value
    return result


def loadable(spec):
    """Without `node_group_defaults` if there is no group, as they would be refused."""
    return spec if spec.get("node_groups") else edited(spec, {"node_group_defaults": None})
