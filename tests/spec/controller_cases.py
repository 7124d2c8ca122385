"""More of `cases`: controllers, node pools, teams and charts."""

NODES = "node_groups: {a: {}}"
INSTALLED = f"{NODES}, karpenter: {{install: true}}"
SYSTEM = "fargate_profiles: {f: {selectors: [{namespace: '*'}]}}"
REMOTE = "chart: web, namespace: web, repository: 'https://charts.example.com'"
LOCAL = "chart: ./web, namespace: web"
CENTER = "identity_center_arn: 'arn:aws:sso:::instance/ssoins-0123456789abcdef'"
VIEWING = "{role_arn: ROLE, access: [View]}"
POD = "namespace: apps, service_account: web"
BALANCER = "load_balancer_controller"

_IN_A_POOL = [
    ("labels: {karpenter.sh/x: a}", "labels.karpenter.sh/x", "set by Karpenter"),
    ("labels: {kubernetes.io/role: a}", "labels.kubernetes.io/role", "kubelet would exit"),
    ("tags: {kubernetes.io/cluster/a: b}", "tags.kubernetes.io/cluster/a", "set by Karpenter"),
    ("instance_types: [m7g.large], architecture: x86_64", "instance_types[0]", "is not x86_64"),
    ("release_version: 1.50.0", "release_version", "not a release of al2023"),
    ("os: bottlerocket, release_version: v20251120", "release_version", "not a release of bottlerocket"),
    ("disk_gb: 10", "disk_gb", "smaller than the image"),
    ("limits: {memory: 64GB}", "limits.memory", "not a quantity"),
    ("capacity: []", "capacity", ""),
]
_IN_A_CHART = [
    ("chart: bitnami/web, namespace: web", "chart", "does not say where"),
    (REMOTE, "version", "any update could take a newer chart"),
    (f"{REMOTE}, version: ^1.2", "version", "one exact version"),
    (f"{LOCAL}, version: 1.0.0", "version", "no effect"),
    (f"{LOCAL}, mode: irsa", "mode", "with no `role`"),
    (f"{LOCAL}, after: [wbe]", "after[0]", "is not a chart"),
    (f"{LOCAL}, after: [web]", "after", "makes a circle"),
    (
        f"{LOCAL}, role_arn: ROLE, values: {{serviceAccount: {{name: b}}}}",
        "values.serviceAccount.name",
        "not the account",
    ),
]

REFUSED = [
    *(
        (f"{INSTALLED}, node_pools: {{p: {{{line}}}}}", f"node_pools.p.{key}", words)
        for line, key, words in _IN_A_POOL
    ),
    *(
        (f"{NODES}, charts: {{web: {{{line}}}}}", f"charts.web.{key}", words)
        for line, key, words in _IN_A_CHART
    ),
    (f"{NODES}, karpenter: true, node_pools: {{p: {{}}}}", "node_pools.p", "nothing would start its nodes"),
    (f"{INSTALLED}, node_pools: {{My_Pool: {{}}}}", "node_pools.My_Pool", "lower-case"),
    ("auto_mode: true, node_pools: {system: {}}", "node_pools.system", "Auto Mode's own"),
    ("auto_mode: true, node_pools: {p: {os: bottlerocket}}", "node_pools.p.os", "no effect on Auto Mode"),
    ("auto_mode: true, node_pools: {p: {expire_after: never}}", "node_pools.p.expire_after", "480h or less"),
    (f"{NODES}, karpenter: {{version: 1.14.1}}", "karpenter.version", "without `install: true`"),
    (f"{NODES}, karpenter: {{install: true, version: 1.5.2}}", "karpenter.version", "which needs 1.6.0"),
    ("auto_mode: {node_pools: []}, karpenter: {install: true}", "karpenter", "nowhere to run"),
    (f"{INSTALLED}, network: {{nat: none}}", "karpenter.values", "controller.image.repository"),
    (f"{BALANCER}: true", BALANCER, "nowhere to run"),
    (f"{BALANCER}: true, node_groups: {{a: {{os: windows}}}}", BALANCER, "nowhere to run"),
    (f"{BALANCER}: true, {SYSTEM}", BALANCER, "Set `irsa: true`"),
    (f"{BALANCER}: {{mode: pod_identity}}, {SYSTEM}", f"{BALANCER}.mode", "does not work on Fargate"),
    (f"{BALANCER}: true, {NODES}, addons: {{eks-pod-identity-agent: false}}", BALANCER, "turns off"),
    (f"{BALANCER}: {{version: 3.5.0}}, auto_mode: true", f"{BALANCER}.version", "built in"),
    (f"{BALANCER}: {{install: false}}, {NODES}", f"{BALANCER}.install", "with no controller"),
    (
        f"{BALANCER}: {{repository: 'https://me:pw@host/x'}}, {NODES}",
        f"{BALANCER}.repository",
        "any password",
    ),
    (
        f"{BALANCER}: {{values: {{serviceAccount: {{name: b}}}}}}, {NODES}",
        f"{BALANCER}.values.serviceAccount.name",
        "set `service_account`",
    ),
    ("cluster_autoscaler: true, auto_mode: true", "cluster_autoscaler", "no node group to scale"),
    (
        f"cluster_autoscaler: {{values: {{image: {{tag: v1.33.1}}}}}}, {NODES}",
        "cluster_autoscaler.values.image.tag",
        "made for Kubernetes 1.33",
    ),
    (f"storage: true, {SYSTEM}", "storage", "no node to run on"),
    (f"storage: {{ebs: false}}, {NODES}", "storage.ebs", "nothing to make"),
    (f"storage: {{efs_file_system_id: fs-0a1b2c3d}}, {NODES}", "storage.efs_file_system_id", "`efs: true`"),
    (
        f"storage: true, {NODES}, addons: {{aws-ebs-csi-driver: false}}",
        "addons.aws-ebs-csi-driver",
        "no driver",
    ),
    (
        f"metrics_server: true, {NODES}, addons: [metrics-server]",
        "addons.metrics-server",
        "brings this add-on",
    ),
    (f"external_dns: true, {NODES}", "external_dns.zones", "is missing"),
    (f"external_dns: {{zones: [example.com]}}, {NODES}", "external_dns.zones[0]", "id of a hosted zone"),
    (
        f"external_dns: {{zones: [Z1], values: {{extraArgs: {{a: b}}}}}}, {NODES}",
        "external_dns.values.extraArgs",
        "a list",
    ),
    (f"cert_manager: {{zones: [Z1], role_arn: ROLE}}, {NODES}", "cert_manager.zones", "with `role_arn`"),
    (f"cert_manager: {{zones: [Z1]}}, irsa: true, {SYSTEM}", "cert_manager", "under `charts`"),
    (
        f"{INSTALLED}, charts: {{karpenter: {{chart: ./k, namespace: kube-system}}}}",
        "charts.karpenter",
        "already",
    ),
    ("capabilities: {kro: true}, auth_mode: CONFIG_MAP", "capabilities.kro", "API_AND_CONFIG_MAP` first"),
    (
        f"capabilities: {{argocd: {{{CENTER}, admins: {{users: [alice]}}}}}}",
        "capabilities.argocd.admins.users[0]",
        "not the name",
    ),
    ("capabilities: {kro: {name: ack}, ack: true}", "capabilities.kro.name", "a name of its own"),
    (
        "capabilities: {kro: {access: [View, AmazonEKSViewPolicy]}}",
        "capabilities.kro.access[1].name",
        "Keep one",
    ),
    ("capabilities: {kro: {access: [KRO]}}", "capabilities.kro.access[0].name", "is given by EKS"),
    (
        "capabilities: {kro: {role: {default_policies: false}}}",
        "capabilities.kro.role.default_policies",
        "no effect",
    ),
    (f"capabilities: {{ack: {VIEWING}, kro: {VIEWING}}}", "capabilities.kro.role_arn", "in one place"),
    (
        f"capabilities: {{ack: {VIEWING}}}, access_entries: {{a: {{principal: ROLE}}}}",
        "capabilities.ack.role_arn",
        "also in `access_entries`",
    ),
    (f"{NODES}, addons: {{coredns: {{namespace: dns}}}}", "addons.coredns.namespace", "would move coredns"),
    (
        f"{NODES}, addons: {{adot: {{namespace: a, identity: {{service_account: a}}}}}}",
        "addons.adot.identity.namespace",
        "Set it to a",
    ),
    (
        f"{NODES}, workload_identities: {{a: {{{POD}, session_policy: {{a: b}}}}}}",
        "workload_identities.a.session_policy",
        "not a policy",
    ),
    ("auto_mode: {custom_tags: true}, role_arn: ROLE", "auto_mode.custom_tags", "no pool has tags"),
    ("teams: {kube-system: {}}", "teams.kube-system", "namespace of Kubernetes"),
    ("teams: {a: {access: View}}", "teams.a.access", "no `principals`"),
    ("teams: {a: {quota: {cpus: 1}}}", "teams.a.quota.cpus", "Did you mean `cpu`"),
    ("teams: {a: {labels: {k: a b}}}", "teams.a.labels.k", "not a value"),
    ("teams: {a: {principals: [ROLE]}}, auth_mode: CONFIG_MAP", "teams.a.principals", "need access entries"),
    (
        "teams: {a: {principals: [ROLE]}}, auth_mode: API_AND_CONFIG_MAP, aws_auth: {roles: [{arn: ROLE}]}",
        "teams.a.principals[0]",
        "would win over that row",
    ),
]

ACCEPTED = [
    f"{INSTALLED}, node_pools: {{p: {{capacity: SPOT, limits: {{cpu: 200, memory: 0.5Ti}}}}}}",
    f"{INSTALLED}, node_pools: {{p: {{instance_types: [a1.large, m5.large], release_version: v20251120}}}}",
    f"{BALANCER}: true, irsa: true, {SYSTEM}",
    f"{BALANCER}: true, storage: true, auto_mode: true",
    f"{NODES}, storage: true, addons: {{aws-ebs-csi-driver: {{version: latest}}}}",
    f"{NODES}, charts: {{web: {{chart: 'oci://host/web', version: v1.2.3, namespace: web}}}}",
    "teams: {a: {principals: [ROLE]}, b: {principals: [ROLE]}}, admins: [ROLE]",
]
