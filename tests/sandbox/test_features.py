"""The settings that no stack in stacks/ uses deploy, leave nothing to change, and destroy."""

import json

import pytest

pytestmark = pytest.mark.sandbox

SUBNETS = ["subnet-0a1b2c3d4e5f60001", "subnet-0a1b2c3d4e5f60002"]
KEY = "arn:aws:kms:eu-west-1:123456789012:key/11111111-2222-3333-4444-555555555555"
SELF = {"kind": "self_managed"}
SMALL = {"min_size": 1, "desired_size": 1, "max_size": 2}
OWN_USER_DATA = """\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: {{cluster_name}}
    apiServerEndpoint: {{endpoint}}
    certificateAuthority: {{certificate_authority}}
    cidr: {{service_cidr}}
"""


def role(name):
    return f"arn:aws:iam::123456789012:role/{name}"


COMPUTE = {
    "name_prefix": "compute",
    "version": "1.34",
    "network": {"vpc_id": "vpc-0a1b2c3d4e5f60001", "subnet_ids": SUBNETS},
    "role_arn": role("control-plane"),
    "encryption": {"key_arn": KEY},
    "security_group": False,
    "security_group_ids": ["sg-0123456789abcdef0"],
    "endpoint": {"private_cidrs": ["192.168.0.0/24"]},
    "node_group_defaults": SMALL,
    "node_groups": {
        "tuned": {
            "ssh_key": "ops",
            "ssh_from": ["10.8.0.0/16"],
            "disk_gb": 60,
            "disk": {"iops": 4000, "throughput": 250, "kms_key_arn": KEY},
            "volumes": {"/dev/xvdc": {"size_gb": 100}},
            "max_pods": 20,
            "kubelet": {"args": ["--v=2"], "config": {"shutdownGracePeriod": "30s"}},
            "max_unavailable": 1,
            "node_repair": True,
            "detailed_monitoring": True,
            "release_version": "latest",
        },
        "efa": {
            "instance_types": ["p4d.24xlarge"],
            "subnet_ids": SUBNETS[:1],
            "efa": True,
            "placement": {"strategy": "cluster"},
            "capacity": "capacity_block",
            "capacity_reservation": {"id": "cr-0123456789abcdef0"},
        },
        "supplied": {
            "role_arn": role("nodes"),
            "launch_template": {"id": "lt-0123456789abcdef0", "version": 1},
        },
        "neuron": {
            **SELF,
            "instance_types": ["inf2.xlarge"],
            "role_arn": role("own-nodes"),
            "autoscaler_tags": True,
        },
        "foreign": {
            **SELF,
            "os": "al2023",
            "ami_id": "ami-0123456789abcdef0",
            "user_data_template": OWN_USER_DATA,
        },
    },
}

IDENTITY = {
    "name": "identity",
    "version": "1.35",
    "network": {"zones": 2, "pod_cidr": "100.64.0.0/16"},
    "permissions_boundary": "arn:aws:iam::123456789012:policy/boundary",
    "logs": {"keep": True},
    "irsa": True,
    "support": "standard",
    "zonal_shift": True,
    "scaling_tier": "tier-xl",
    "hybrid_nodes": {"node_cidrs": ["192.168.0.0/24"], "pod_cidrs": ["192.168.8.0/22"]},
    "oidc_login": {"corp": {"issuer_url": "https://login.example.com", "client_id": "kubernetes"}},
    "access_entries": {
        "dev": {"principal": role("dev"), "policies": [{"name": "Edit", "namespaces": ["apps"]}]}
    },
    "security_group": {"rules": {"vpn": {"port": 443, "cidr": "10.8.0.0/16"}}},
    "node_groups": {"general": SMALL},
    "addons": {
        "aws-efs-csi-driver": {"identity": {"service_account": "efs-csi-controller-sa", "mode": "irsa"}}
    },
    "workload_identities": {"web": {"namespace": "apps", "service_account": "web"}},
    "overrides": {"ec2.LaunchTemplate/*": {"metadata_options": {"instance_metadata_tags": "disabled"}}},
}


def deployed(sandbox, spec):
    stack = sandbox.stack(spec=spec)
    stack.up(check=True)
    assert stack.preview("--refresh", check=True).changes == []
    return stack


def test_every_compute_setting_gives_ready_nodes(sandbox):
    stack = deployed(sandbox, COMPUTE)
    nodes = {node.group.split("-")[1]: node for node in sandbox.cloud.nodes()}
    assert {key: node.ready for key, node in nodes.items()} == dict.fromkeys(COMPUTE["node_groups"], True)
    assert (nodes["tuned"].max_pods, nodes["efa"].instance_type) == (20, "p4d.24xlarge")

    stack.destroy(check=True)
    assert (sandbox.cloud.violations(), sandbox.cloud.leftovers()) == ([], [])


def test_every_identity_and_cluster_setting_reaches_eks(sandbox):
    stack = deployed(sandbox, IDENTITY)
    eks = sandbox.client("eks")
    cluster = eks.describe_cluster(name="identity")["cluster"]
    assert cluster["upgradePolicy"] == {"supportType": "STANDARD"}
    assert cluster["controlPlaneScalingConfig"] == {"tier": "tier-xl"}
    assert cluster["remoteNetworkConfig"]["remoteNodeNetworks"] == [{"cidrs": ["192.168.0.0/24"]}]
    cni = json.loads(
        eks.describe_addon(clusterName="identity", addonName="vpc-cni")["addon"]["configurationValues"]
    )
    assert len(cni["eniConfig"]["subnets"]) == 2
    assert [node.max_pods for node in sandbox.cloud.nodes()] == [20]
    assert len(eks.list_pod_identity_associations(clusterName="identity")["associations"]) == 1
    for namespace, answer in (("apps", "yes"), ("default", "no")):
        asked = sandbox.kubectl("auth", "can-i", "create", "pods", "-n", namespace, role=role("dev"))
        assert asked.stdout.split()[0] == answer

    stack.destroy(check=True)
    assert sandbox.cloud.violations() == []
    (kept,) = sandbox.cloud.leftovers()
    assert "/aws/eks/identity/cluster" in kept
