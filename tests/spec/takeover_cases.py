"""More of `cases`: the settings by which an adopted cluster stays as it was."""

NODES = "node_groups: {a: {}}"
BY_ROWS = "auth_mode: CONFIG_MAP"
BOTH = "auth_mode: API_AND_CONFIG_MAP"
POD = "namespace: apps, service_account: web"
OTHER = "b: {namespace: apps, service_account: b}"

REFUSED = [
    (f"{NODES}, omit: [ec2.LaunchTemplate/a]", "omit[0]", "the group needs"),
    ("aws_auth: false", "aws_auth", "has no effect in `auth_mode` API"),
    (
        f"{BY_ROWS}, aws_auth: false, node_groups: {{a: {{kind: self_managed}}}}",
        "node_groups.a.role",
        "nothing would let its nodes in",
    ),
    (f"{NODES}, {BY_ROWS}, aws_auth: {{node_rows: false}}", "aws_auth.node_rows", "would lock the nodes out"),
    (f"{BOTH}, aws_auth: {{node_rows: false}}", "aws_auth.node_rows", "with no nodes"),
    (f"{BOTH}, aws_auth: {{enabled: false, users: [{{arn: USER}}]}}", "aws_auth.users", "has no effect"),
    ("encryption: {aliases: [eks/shop]}", "encryption.aliases[0]", "is not an alias"),
    ("encryption: {key_arn: KMS, aliases: [alias/a]}", "encryption.aliases", "no key is made"),
    ("role: {managed_policies: {a: {document: {a: b}}}}", "role.managed_policies.a.document", "not a policy"),
    (
        f"{NODES}, karpenter: {{install: true, instance_profile: true}}",
        "karpenter.instance_profile",
        "always has one",
    ),
    (
        f"{NODES}, workload_identities: {{a: {{{POD}, role_of: a}}}}",
        "workload_identities.a.role_of",
        "a role of its own",
    ),
    (
        f"{NODES}, workload_identities: {{a: {{{POD}, role_of: b, role_arn: ROLE}}, {OTHER}}}",
        "workload_identities.a.role_arn",
        "has no effect with `role_of`",
    ),
]

ACCEPTED = [
    f"{NODES}, {BY_ROWS}, aws_auth: false",
    f"{BY_ROWS}, aws_auth: false, node_groups: {{a: {{kind: self_managed, role: {{name: listed}}}}}}",
    f"{NODES}, workload_identities: {{a: {{{POD}, role_of: b}}, {OTHER}}}",
]
