from pathlib import Path

from eks_components.rehearsal import Rehearsal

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
BY_HAND = Path(__file__).parent / "programs" / "by_hand.py"


def by_hand(sandbox, **config):
    return Rehearsal(sandbox, BY_HAND, config={"cluster": NETWORK, **config})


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
