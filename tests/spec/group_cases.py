"""More of `cases`: requirements, warm pools, hooks, repairs and edge subnets."""

from tests.spec.support import group

OWN = "kind: self_managed"
SIZE = "vcpus: {min: 2}, memory_mib: {min: 4096}"
WANTED = f"{OWN}, instance_requirements: {{{SIZE}}}"
HOOK = "lifecycle_hooks: {h: {transition: launch%s}}"
RULE = "{condition: A, reason: B, wait_minutes: 1, action: reboot}"
QUEUE = "'arn:aws:sqs:eu-west-1:111122223333:q'"
CITY = "c: {zone: us-west-2-lax-1a, cidr: 10.0.224.0/24}"
OUTPOST = "'arn:aws:outposts:us-west-2:111122223333:outpost/op-1'"
RACK = f"r: {{zone: us-west-2a, cidr: 10.0.225.0/24, outpost_arn: {OUTPOST}}}"
EDGE = f"network: {{edge_subnets: {{{CITY}, {RACK}}}}}"

_IN_REQUIREMENTS = [
    ("ebs_mbps: {min: 2, max: 1}", "ebs_mbps.min", "above max"),
    ("ebs_mbps: {}", "ebs_mbps", "is empty"),
    ("local_storage_gb: {max: 0}", "local_storage_gb.max", "no limit"),
    ("allowed_types: [m6i.*], excluded_types: [c*]", "excluded_types", "cannot go with"),
    ("allowed_types: [m6i]", "allowed_types[0]", "write m6i.*"),
    ("excluded_types: ['*']", "excluded_types[0]", "leaves no type"),
    ("local_storage: excluded, local_storage_types: [ssd]", "local_storage_types", "no effect"),
    ("spot_percent_over_lowest: 20", "spot_percent_over_lowest", "without `capacity: spot`"),
]
_IN_A_GROUP = [
    *(
        (f"{OWN}, instance_requirements: {{{SIZE}, {line}}}", f"instance_requirements.{key}", words)
        for line, key, words in _IN_REQUIREMENTS
    ),
    (f"instance_requirements: {{{SIZE}}}", "instance_requirements", "on a managed group"),
    (f"{WANTED}, instance_types: [m7i.large]", "instance_types", "cannot go with"),
    (f"{WANTED}, enclaves: true", "enclaves", "only some types"),
    (
        f"{WANTED}, capacity: spot, spot: {{strategy: capacity-optimized-prioritized}}",
        "spot.strategy",
        "order",
    ),
    (f"{OWN}, instance_requirements: {{{SIZE}, accelerator_types: [gpu]}}", "accelerator", "whose driver"),
    (
        f"{OWN}, architecture: arm64, instance_requirements: {{{SIZE}, cpu_manufacturers: [amd]}}",
        "architecture",
        "not made by amd",
    ),
    (f"{OWN}, update_strategy: minimal", "update_strategy", "on a self-managed group"),
    ("repair: {max_parallel: 1}", "repair", "without `node_repair: true`"),
    (
        "node_repair: true, repair: {max_parallel: 1, max_parallel_percent: 5}",
        "repair.max_parallel_percent",
        "Keep",
    ),
    (f"node_repair: true, repair: {{rules: [{RULE}, {RULE}]}}", "repair.rules[1]", "is also at"),
    ("efa_only: true", "efa_only", "without `efa: true`"),
    (HOOK % "", "lifecycle_hooks", "on a managed group"),
    (f"{OWN}, {HOOK % ', timeout: 3h'}", "lifecycle_hooks.h.timeout", "30s to 2h"),
    (f"{OWN}, {HOOK % f', target_arn: {QUEUE}'}", "lifecycle_hooks.h.target_arn", "needs `role_arn`"),
    (f"{OWN}, {HOOK % ', role_arn: ROLE'}", "lifecycle_hooks.h.role_arn", "without `target_arn`"),
    ("warm_pool: {min_size: 3, max_prepared: 2}", "warm_pool.min_size", "above max_prepared"),
    ("warm_pool: true, capacity: spot", "capacity", "on-demand"),
    ("warm_pool: true, ami_id: ami-1, os: al2023", "warm_pool", "image of your own"),
    ("warm_pool: {reuse: true}, os: bottlerocket", "warm_pool.reuse", "Bottlerocket"),
    ("warm_pool: {state: hibernated}, os: bottlerocket", "warm_pool.state", "Bottlerocket"),
    ("warm_pool: {state: hibernated}, enclaves: true", "warm_pool.state", "enclaves"),
    (f"{OWN}, warm_pool: {{state: hibernated}}", "warm_pool.state", "can hibernate"),
    (f"{OWN}, warm_pool: {{reuse: true}}", "warm_pool.reuse", "still nodes"),
    (f"{OWN}, warm_pool: true, os: windows", "os", "first boot"),
    (f"{OWN}, warm_pool: true, pre_script: sleep 60", "pre_script", "cut short"),
    (f"{OWN}, warm_pool: true, ami_id: ami-1, user_data_template: join", "user_data_template", "would join"),
    (
        f"{OWN}, warm_pool: true, os: bottlerocket, "
        "bottlerocket_settings: {autoscaling: {should-wait: false}}",
        "bottlerocket_settings.autoscaling",
        "is set for you",
    ),
]
_AT_THE_EDGE = [
    ("edge_subnets: [x]", "edge_subnets[0]", "Use one of: c, r"),
    ("edge_subnets: [c], public: true", "public", "cannot go with"),
    ("edge_subnets: [r]", "kind", "no managed group"),
    (f"{OWN}, edge_subnets: [r], capacity: spot", "capacity", "no spot capacity"),
    (f"{OWN}, edge_subnets: [r], disk: {{type: io2, iops: 3000}}", "disk.type", "no io2 volumes"),
    (f"{OWN}, edge_subnets: [c, r], efa: true", "edge_subnets", "several zones"),
]

REFUSED = [
    *((group(line), f"node_groups.a.{key}", words) for line, key, words in _IN_A_GROUP),
    *((f"{EDGE}, {group(line)}", f"node_groups.a.{key}", words) for line, key, words in _AT_THE_EDGE),
    (EDGE.replace("-lax-1a", "b"), "network.edge_subnets.c.zone", "not a Local Zone"),
    (EDGE.replace("10.0.224", "10.0.0"), "network.edge_subnets.c.cidr", "Use a range in 10.0.224.0/19"),
    (EDGE.replace("10.0.225", "10.0.224"), "network.edge_subnets.r.cidr", "overlaps c"),
    (f"{EDGE}, ip_family: ipv6", "network.edge_subnets", "no IPv6"),
    (f"network: {{pod_cidr: 100.64.0.0/16, edge_subnets: {{{CITY}}}}}", "network.pod_cidr", "no subnet"),
    (f"network: {{OWN_VPC, edge_subnets: {{{CITY}}}}}", "network.edge_subnets", "with `vpc_id`"),
]
ACCEPTED = [
    group(f"{WANTED}, architecture: arm64, warm_pool: true"),
    group(f"{OWN}, warm_pool: true, pre_script: sleep 60, {HOOK % ''}"),
    group("warm_pool: {state: hibernated, reuse: true}, update_strategy: MINIMAL"),
    f"{EDGE}, {group('edge_subnets: [c]')}",
    f"node_group_defaults: {{instance_types: [m7i.large]}}, node_groups: {{a: {{{WANTED}}}, b: {{}}}}",
]
