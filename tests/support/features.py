"""Two specs that hold the settings that no stack in stacks/ uses."""

from tests.support.specs import NETWORK, SELF_MANAGED, role

KEY = "arn:aws:kms:eu-west-1:123456789012:key/11111111-2222-3333-4444-555555555555"
ONE_NODE = {"min_size": 1, "desired_size": 1, "max_size": 2}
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

PERSON = "11111111-1111-1111-1111-111111111111"
ARGO_CD = {"identity_center_arn": "arn:aws:sso:::instance/ssoins-0123456789abcdef"}

COMPUTE = {
    "name_prefix": "compute",
    "version": "1.34",
    "network": NETWORK,
    "role_arn": role("control-plane"),
    "encryption": {"key_arn": KEY},
    "security_group": False,
    "security_group_ids": ["sg-0123456789abcdef0"],
    "endpoint": {"private_cidrs": ["192.168.0.0/24"]},
    "node_group_defaults": ONE_NODE,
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
            "subnet_ids": NETWORK["subnet_ids"][:1],
            "efa": True,
            "capacity": "capacity_block",
            "capacity_reservation": {"id": "cr-0123456789abcdef0"},
        },
        "supplied": {
            "role_arn": role("nodes"),
            "launch_template": {"id": "lt-0123456789abcdef0", "version": 1},
        },
        "neuron": {
            **SELF_MANAGED,
            "instance_types": ["inf2.xlarge"],
            "role_arn": role("own-nodes"),
            "autoscaler_tags": True,
        },
        "foreign": {
            **SELF_MANAGED,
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
    "node_groups": {"general": ONE_NODE},
    "addons": {
        "aws-efs-csi-driver": {"identity": {"service_account": "efs-csi-controller-sa", "mode": "irsa"}}
    },
    "capabilities": {"argocd": ARGO_CD | {"admins": {"users": [PERSON]}}},
    "workload_identities": {"web": {"namespace": "apps", "service_account": "web"}},
    "overrides": {"ec2.LaunchTemplate/*": {"metadata_options": {"instance_metadata_tags": "disabled"}}},
}
