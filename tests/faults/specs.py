"""The clusters that these tests deploy."""

from tests.support.specs import SMALL, edited, role

ONE_GROUP = edited(SMALL, {"node_groups": {"a": {}}, "addons": {"coredns": False, "kube-proxy": False}})


def every_kind(revision):
    """Each revision changes every kind that can be changed in place."""
    text = str(revision)
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::bucket-{text}/*"}
    policy = {"Version": "2012-10-17", "Statement": [statement]}
    rule = {"port": 8080, "cidr": "10.9.0.0/16"}
    own = {"kind": "self_managed", "placement": {"strategy": "spread"}, "drain": False}  # Or it is replaced.
    return edited(
        SMALL,
        {
            "version": f"1.{32 + revision}",
            "auth_mode": "API_AND_CONFIG_MAP",
            "resource_tags": {"revision": text},
            "encryption": {"enabled": True, "aliases": ["alias/every-kind"]},
            "logs": {"types": ["audit"], "retention_days": 30 * revision},
            "irsa": True,
            "security_group": {
                "tags": {"group-revision": text},
                "rules": {
                    "in": {**rule, "description": f"inward {text}"},
                    "out": {**rule, "description": f"outward {text}", "direction": "egress"},
                },
            },
            "role": {"inline_policies": {"read": policy}, "managed_policies": {"own": {"document": policy}}},
            "capabilities": {"kro": True},
            "access_entries": {"ops": {"principal": role("ops"), "groups": [f"ops-{text}"]}},
            "oidc_login": {"sso": {"issuer_url": "https://sso.example.com", "client_id": "eks"}},
            "node_groups": {"a": {}, "own": own},
            "fargate_profiles": {"jobs": {"selectors": [{"namespace": "jobs"}]}},
            "karpenter": True,
            # To tell its call from others.
            "overrides": {"ec2.Tag/eks-revision": {"value": f"single-{text}"}},
        },
    )
