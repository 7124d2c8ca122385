"""Random edits beyond those of tests/faults, chosen for the provider arguments that they reach."""

from tests.support.specs import role

OWN_EVERYTHING = {
    "network": {"vpc_id": None, "subnet_ids": None, "zones": 2},
    "logs": None,
    "security_group": None,
}


def _any(*patches):
    return lambda random, _spec: random.choice(patches)


def _of_a_group(*patches):
    return lambda random, spec: {
        "node_groups": {random.choice(list(spec["node_groups"])): random.choice(patches)}
    }


def _rule(**rule):
    return {"security_group": {"rules": {"in": {"cidr": None, "security_group": None, **rule}}}}


def _statement(action):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]}


ALL = [
    _any(*({"network": {"nat": nat}} for nat in ("single", "per_zone"))),
    _any({"network": {"pod_cidr": "100.64.0.0/16"}}, {"network": {"private_subnet_tags": {"a": "b"}}}),
    _any(*({"endpoint": {"public": True, "public_cidrs": [c]}} for c in ("192.0.2.0/24", "198.51.100.0/24"))),
    _any(*({"endpoint": {"private_cidrs": [cidr]}} for cidr in ("10.8.0.0/16", "10.9.0.0/16"))),
    _any(
        _rule(port=80, cidr="10.1.0.0/16"),
        _rule(port=81, cidr="10.2.0.0/16"),
        _rule(port=80, security_group="self"),
    ),
    _any({"logs": {"retention_days": 7}}, {"logs": {"retention_days": None}}, {"logs": {"keep": True}}),
    _any({"irsa": True}, {"irsa": None}),
    _any({"karpenter": True}, {"karpenter": None}),
    _any({"storage": {"ebs": True}}, {"storage": None}, {"load_balancer_controller": True}),
    _any(*({"teams": {"pay": {"principals": [role("pay")], "access": level}}} for level in ("View", "Edit"))),
    _any({"prefix_delegation": True}, {"prefix_delegation": None}),
    _any({"zonal_shift": True}, {"support": "standard"}, {"protect": True}, {"protect": None}),
    _any(
        {"permissions_boundary": "arn:aws:iam::123456789012:policy/boundary"}, {"permissions_boundary": None}
    ),
    _any(*({"role": {"inline_policies": {"p": _statement(a)}}} for a in ("s3:GetObject", "s3:PutObject"))),
    _any(*({"access_entries": {"dev": {"principal": role("dev"), "groups": [g]}}} for g in "ab")),
    _any(*({"oidc_login": {"sso": {"issuer_url": "https://sso.example.com", "client_id": c}}} for c in "ab")),
    _of_a_group({"name": "exact"}, {"name": None}, {"name_prefix": "other"}),
    _of_a_group({"drain": False}, {"drain": None}, {"instance_refresh": False}),
    _of_a_group({"taints": [{"key": "k", "effect": "PreferNoSchedule"}]}, {"taints": None}),
    _of_a_group({"max_pods": 50}, {"metadata": {"hop_limit": 2}}, {"detailed_monitoring": True}),
    _of_a_group({"tags": {"a": "b"}}, {"resource_tags": {"c": "d"}}, {"tags": None}),
    _of_a_group({"role": {"path": "/nodes/"}}, {"role": {"name": "nodes"}}, {"role": None}),
    _of_a_group({"role": {"policies": {"ssm": "AmazonSSMManagedInstanceCore"}}}, {"role": None}),
    _of_a_group(*({"placement": {"strategy": strategy}} for strategy in ("spread", "partition"))),
    _of_a_group({"zones": ["eu-west-1a"]}, {"zones": None}, {"public": True}),
    _of_a_group({"instance_types": ["m6i.large", "m5.large"]}, {"instance_types": ["m5.large", "m6i.large"]}),
    _of_a_group({"max_unavailable_percent": 50}, {"node_repair": True}, {"autoscaler_tags": True}),
]
