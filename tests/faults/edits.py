"""Random edits of a spec. Each is a function of a random source and the spec, and gives a patch or None."""

from eks_components.facts.steps import minor
from tests.support.specs import SMALL, edited, role
from tests.support.workloads import budget, deployment

AUTH_MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"]
KEYS = ["a", "a-b", "b", "c"]  # One is a prefix of another.
TYPES = ["m6i.large", "m7i.large", "c6i.large", "m7g.large"]
NEWEST_MINOR = 36
BUDGETS = [{"maxUnavailable": 1}, {"minAvailable": 1}, {"minAvailable": "50%"}]


def first_spec(random):
    groups = {"a": _group(random, "managed"), "b": _group(random, "self_managed")}
    return edited(SMALL, {"version": "1.32", "auth_mode": random.choice(AUTH_MODES), "node_groups": groups})


def applications(random):
    """They fit any one node, and each budget allows an eviction."""
    items = [deployment("unguarded", random.randint(1, 2))]
    for number, limit in enumerate(BUDGETS):
        kind = random.choice(["Deployment", "StatefulSet"])
        items += [deployment(f"app-{number}", random.randint(2, 3), kind), budget(f"app-{number}", **limit)]
    return items


def _group(random, kind=None):
    return {
        "kind": kind or random.choice(["managed", "self_managed"]),
        "os": random.choice(["al2023", "bottlerocket"]),
        "instance_types": [random.choice(TYPES)],
    }


def add_group(random, spec):
    free = [key for key in KEYS if key not in spec["node_groups"]]
    return {"node_groups": {random.choice(free): _group(random)}} if free else None


def remove_group(random, spec):
    keys = list(spec["node_groups"])
    return {"node_groups": {random.choice(keys): None}} if len(keys) > 1 else None


def _of_a_group(name, settings):
    def edit(random, spec):
        return {"node_groups": {random.choice(list(spec["node_groups"])): settings(random)}}

    edit.__name__ = name
    return edit


def _sizes(random):
    low = random.randint(1, 3)
    return {"min_size": low, "desired_size": low, "max_size": low + random.randint(0, 2)}


GROUP_EDITS = [
    _of_a_group("resize", _sizes),
    _of_a_group("change_instance_type", lambda r: {"instance_types": [r.choice(TYPES)]}),
    _of_a_group("change_os", lambda r: {"os": r.choice(["al2023", "bottlerocket"])}),
    _of_a_group("change_kind", lambda r: {"kind": r.choice(["managed", "self_managed"])}),
    _of_a_group("change_capacity", lambda r: {"capacity": r.choice(["spot", "on_demand"])}),
    _of_a_group("change_labels", lambda r: {"labels": r.choice([None, {"tier": "web"}, {"tier": "db"}])}),
    _of_a_group("change_disk", lambda r: {"disk_gb": r.choice([None, 30, 50])}),
    _of_a_group("change_ssh", lambda r: {"ssh_key": "ops", "ssh_from": r.choice([None, ["10.1.0.0/16"]])}),
    _of_a_group("change_role", lambda r: {"role_arn": r.choice([None, role("shared-nodes")])}),
]


def upgrade(random, spec):
    return {"version": f"1.{minor(spec['version']) + 1}"} if minor(spec["version"]) < NEWEST_MINOR else None


def next_auth_mode(random, spec):
    later = AUTH_MODES[AUTH_MODES.index(spec["auth_mode"]) + 1 :]
    return {"auth_mode": later[0], **({"aws_auth": None} if later == ["API"] else {})} if later else None


def change_access(random, spec):
    if spec["auth_mode"] == "CONFIG_MAP":
        row = {"arn": role("ops"), "username": "ops", "groups": [random.choice(["ops", "viewers"])]}
        return {"aws_auth": {"roles": random.choice([[], [row], [row]])}}
    policy = {"name": random.choice(["View", "Edit"]), **random.choice([{}, {"namespaces": ["apps"]}])}
    entry = {"principal": role("sre"), "policies": [policy]}
    return {"access_entries": {"sre": random.choice([None, entry, entry])}}


def change_tags(random, spec):
    return {random.choice(["tags", "resource_tags"]): {"team": random.choice("xyz")}}


def change_logs(random, spec):
    return {"logs": {"types": random.choice([[], ["audit"], ["api", "audit"]])}}


def change_addons(random, spec):
    return {"addons": {"metrics-server": random.choice([None, {}, {"values": {"replicas": 1}}])}}


def change_fargate(random, spec):
    profile = {"selectors": [{"namespace": random.choice(["jobs", "batch"])}]}
    return {"fargate_profiles": {"jobs": random.choice([None, profile, profile])}}


def change_identity(random, spec):
    identity = {"namespace": "apps", "service_account": random.choice(["web", "api"])}
    return {"workload_identities": {"app": random.choice([None, identity, identity])}}


def change_node_security_group(random, spec):
    return {"node_security_group": None if spec.get("node_security_group") else True}


def turn_on_encryption(random, spec):
    return {"encryption": None}


def new_generation(random, spec):
    return {"generation": spec.get("generation", 1) + 1}


ACCEPTED = [
    *GROUP_EDITS,
    *[add_group, remove_group, upgrade, next_auth_mode] * 2,
    change_access,
    change_tags,
    change_logs,
    change_addons,
    change_fargate,
    change_identity,
    change_node_security_group,
    turn_on_encryption,
    new_generation,
]


def accepted(random, spec, count):
    """The spec after `count` different edits, each of which changes it, and their patches by name."""
    patches = {}
    while len(patches) < count:
        edit = random.choice(ACCEPTED)
        patch = None if edit.__name__ in patches else edit(random, spec)
        if patch and edited(spec, patch) != spec:
            spec, patches[edit.__name__] = edited(spec, patch), patch
    return spec, patches


def refused(random, spec):
    """A patch that a live cluster cannot take, and the setting that the refusal must name."""
    patches = [
        {"version": f"1.{minor(spec['version']) + 2}"},
        {"version": f"1.{minor(spec['version']) - 1}"},
        {"service_cidr": "172.25.0.0/16"},
        {"name_prefix": "other"},
        *([{"auth_mode": "API_AND_CONFIG_MAP"}] if spec["auth_mode"] == "API" else []),
        *([] if "encryption" in spec else [{"encryption": False}]),
    ]
    patch = random.choice(patches)
    return patch, next(iter(patch))
