"""The edits that the soak draws from: those of `tests.faults.edits`, more settings, and the controllers."""

from tests.faults import edits as basic
from tests.support.specs import role

ZONE = "Z0123456789ABCDEFGHIJ"
SOFT_TAINT = {"key": "tier", "value": "batch", "effect": "PreferNoSchedule"}
RULE = {"port": 8080, "cidr": "10.9.0.0/16"}
CHART = "./stacks/charts/hello"
HELLO = {"chart": CHART, "namespace": "default"}


def _of_a_group(setting, *values):
    def edit(random, spec):
        return {"node_groups": {random.choice(list(spec["node_groups"])): {setting: random.choice(values)}}}

    edit.__name__ = f"change_group_{setting}"
    return edit


def _of_the_cluster(setting, *values):
    def edit(random, spec):
        return {setting: random.choice(values)}

    edit.__name__ = f"change_{setting}"
    return edit


GROUPS = [
    _of_a_group("taints", None, [SOFT_TAINT]),
    _of_a_group("max_pods", None, 28),
    _of_a_group("max_unavailable_percent", None, 50, 100),
    _of_a_group("node_repair", None, True),
    _of_a_group("autoscaler_tags", None, True),
    _of_a_group("detailed_monitoring", None, True),
    _of_a_group("metadata", None, {"hop_limit": 2}),
    _of_a_group("volumes", None, {"/dev/xvdf": {"size_gb": 10}}),
    _of_a_group("pre_script", None, "echo one", "echo two"),
    _of_a_group("placement", None, {"strategy": "spread"}),
    _of_a_group("security_group_rules", None, {"web": RULE}, {"web": RULE | {"port": 9090}}),
    _of_a_group("warm_pool", None, {"min_size": 0}, {"min_size": 1}),
    _of_a_group("lifecycle_hooks", None, {"leave": {"transition": "terminate", "timeout": "30s"}}),
    _of_a_group("cpu", None, {"cores": 1}),
    _of_a_group("update_strategy", None, "default"),
    _of_a_group("repair", None, {"max_parallel": 1}),
    _of_a_group("tags", None, {"owner": "x"}, {"owner": "y"}),
    _of_a_group("resource_tags", None, {"cost": "x"}, {"cost": "y"}),
]
CLUSTER = [
    _of_the_cluster("irsa", None, True),
    _of_the_cluster("zonal_shift", False, True),
    _of_the_cluster("support", "standard", "extended"),
    _of_the_cluster("security_group", False, True),
    _of_the_cluster("resource_tags", None, {"unit": "x"}, {"unit": "y"}),
    _of_the_cluster("encryption", *({"aliases": aliases} for aliases in ([], ["alias/eks/soak"]))),
    _of_the_cluster("capabilities", None, {"kro": True}, {"ack": True}),
    _of_the_cluster("oidc_login", None, {"sso": {"issuer_url": "https://sso.example.com", "client_id": "a"}}),
]
CONTROLLERS = [
    _of_the_cluster("load_balancer_controller", None, True),
    _of_the_cluster("cluster_autoscaler", None, True),
    _of_the_cluster("karpenter", None, {"install": False}, {"install": True}, {"install": True}),
    _of_the_cluster("node_pools", None, *({"apps": {"labels": {"pool": pool}}} for pool in "xy")),
    _of_the_cluster("storage", None, {"reclaim": "retain"}, {"reclaim": "delete"}),
    _of_the_cluster("cert_manager", None, {"zones": []}, {"zones": [ZONE]}),
    _of_the_cluster("external_dns", None, {"zones": [ZONE]}),
    _of_the_cluster("charts", None, *({"hello": HELLO | {"values": {"replicas": n}}} for n in (1, 2))),
    _of_the_cluster("teams", None, {"pay": {"quota": {"pods": 9}}}, {"pay": {"principals": [role("pay")]}}),
]


def new_generation(random, spec):
    """Rare: it strands the applications, so nothing is learnt about budgets from its deploy."""
    return basic.new_generation(random, spec) if random.random() < 0.2 else None


BASIC = [edit for edit in basic.ACCEPTED if edit is not basic.new_generation]
ALL = [*[*BASIC, *GROUPS, *CLUSTER, *CONTROLLERS] * 2, new_generation]


def is_stopped_by_design(old, new):
    """The load balancer controller stays for as long as the chart's Ingress needs it. And a role that groups
    share cannot pass from one kind of group to the other, as its access would go on the way.
    """
    was, now = _kinds_that_share(old), _kinds_that_share(new)
    passes_a_role_on = bool(was) and was != now and len(was | now) > 1
    return passes_a_role_on or ("load_balancer_controller" in old.keys() - new.keys() and "charts" in new)


def _kinds_that_share(spec):
    return {group["kind"] for group in spec["node_groups"].values() if "role_arn" in group}
