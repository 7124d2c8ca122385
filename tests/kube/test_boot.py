"""Machines boot on user data written here by hand, after AWS's documents and not by our own renderer."""

import base64
import gzip

import pytest

from eks_components.sandbox.kube import AccessEntry, ManagedBy, Taint
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.nodes import Node, Target
from tests.kube.support import NODES, SETTINGS, machine

ENDPOINT, CA = "https://demo.example", base64.b64encode(b"the authority").decode()
TARGET = Target(SETTINGS, ENDPOINT, CA)
FLAGS = "--node-labels=tier=web --register-with-taints=only=web:NoSchedule"

NODE_CONFIG = f"""\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster: {{name: demo, apiServerEndpoint: "{ENDPOINT}", certificateAuthority: {CA}, cidr: 172.20.0.0/16}}
  kubelet:
    config: {{maxPods: 50}}
    flags: ["{FLAGS}"]
"""
BOOTSTRAP = f"""\
#!/bin/bash
# It's a comment: /etc/eks/bootstrap.sh wrong
cat > /etc/motd <<'END'
/etc/eks/bootstrap.sh isn't run here
END
B64_CLUSTER_CA={CA}
export URL="{ENDPOINT}"
/etc/eks/bootstrap.sh demo --b64-cluster-ca $B64_CLUSTER_CA --apiserver-endpoint "${{URL}}" \\
  --use-max-pods false --kubelet-extra-args '{FLAGS} --max-pods 50'
"""
TOML = f"""\
[settings.kubernetes]
cluster-name = "demo"
api-server = "{ENDPOINT}"
cluster-certificate = "{CA}"
max-pods = 50
node-labels = {{tier = "web"}}
node-taints = {{only = ["web:NoSchedule"]}}
"""
POWERSHELL = f"""\
<powershell>
[string]$Script = "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"
& $script -EKSClusterName 'demo' -APIServerEndpoint "{ENDPOINT}" -Base64ClusterCA {CA} `
  -KubeletExtraArgs '{FLAGS} --max-pods=50' 3>&1 4>&1
</powershell>
"""
USER_DATA = {"al2023": NODE_CONFIG, "al2": BOOTSTRAP, "bottlerocket": TOML, "windows": POWERSHELL}
EACH_OS = pytest.mark.parametrize("os", USER_DATA)


def mime(*parts):
    body = "".join(f"--B\nContent-Type: {kind}\n\n{text}\n" for kind, text in parts)
    return f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n{body}--B--\n'


def node_config(spec):
    return "application/node.eks.aws", f"apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {spec}"


def boot(os, user_data, entry_type=None, has_cni=True, target=TARGET, **changes):
    data = user_data.encode() if isinstance(user_data, str) else user_data
    node = Node("group", machine(os=os, user_data=data, **changes), target)
    entry_type = entry_type or ("EC2_WINDOWS" if b"<powershell>" in data else "EC2_LINUX")
    node.update(Authenticator("API", entries=(AccessEntry(NODES, entry_type),)), True, has_cni)
    return node.status


@EACH_OS
@pytest.mark.parametrize("image_is_known", [True, False])
def test_a_node_has_what_its_user_data_says(os, image_is_known):
    status = boot(os if image_is_known else None, USER_DATA[os], arch="arm64")
    assert (status.ready, status.reason, status.os, status.max_pods) == (True, "", os, 50)
    assert status.taints == (Taint("only", "web", "NoSchedule"),)
    assert status.labels["tier"] == "web"
    assert status.labels["kubernetes.io/arch"] == "arm64"
    assert status.labels["kubernetes.io/os"] == ("windows" if os == "windows" else "linux")


@EACH_OS
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (ENDPOINT, "https://old.example", "names the endpoint https://old.example"),
        (CA, "b3RoZXI=", "certificate authority"),
        ("tier", "tier-", "tier-=web is not a valid label"),
    ],
)
def test_a_machine_with_a_wrong_value_does_not_join(os, old, new, reason):
    status = boot(os, USER_DATA[os].replace(old, new))
    assert not status.registered
    assert reason in status.reason


@EACH_OS
def test_user_data_for_one_os_does_not_boot_another(os):
    assert [other for other in USER_DATA if boot(other, USER_DATA[os]).registered] == [os]
    assert not boot(os, "").registered


@pytest.mark.parametrize(
    ("label", "joins"),
    [
        ("node-role.kubernetes.io/worker", False),
        ("k8s.io/team", False),
        ("node.kubernetes.io/lifecycle", True),
        ("example.com/role", True),
    ],
)
def test_a_reserved_label_stops_kubelet(label, joins):
    assert boot("al2023", NODE_CONFIG.replace("tier", label)).registered is joins
    assert boot("al2023", "", managed=ManagedBy("a", {label: "x"})).registered is joins


def test_node_configs_merge_in_order_also_when_zipped():
    later = node_config("{kubelet: {config: {maxPods: 70}, flags: [--node-labels=b=c]}}")
    text = mime(("text/x-shellscript", "#!/bin/sh\n"), ("application/node.eks.aws", NODE_CONFIG), later)
    status = boot("al2023", gzip.compress(text.encode()))
    assert (status.max_pods, status.labels["tier"], status.labels["b"]) == (70, "web", "c")


def test_nodeadm_needs_the_service_cidr():
    assert "cidr is missing" in boot("al2023", NODE_CONFIG.replace(", cidr: 172.20.0.0/16", "")).reason


def test_a_wrong_service_cidr_gives_a_ready_node_without_dns():
    status = boot("al2023", NODE_CONFIG.replace("172.20.", "10.100."))
    assert status.ready
    assert "10.100.0.10" in status.reason


def test_kubelet_arguments_on_al2_pass_through_a_systemd_unit():
    script = '#!/bin/sh\n/etc/eks/bootstrap.sh demo --kubelet-extra-args "--x={} --max-pods=50"'
    assert boot("al2", script.format(r"\x27a b\x27")).max_pods == 50
    assert boot("al2", script.format("'a b'")).max_pods == 29


def test_an_unclosed_quote_stops_the_script():
    assert "never closed" in boot("al2", BOOTSTRAP.replace("--max-pods 50'", "--max-pods 50")).reason


@EACH_OS
def test_eks_bootstraps_a_managed_node_unless_its_group_names_an_ami(os):
    managed = {"nodegroup": "a", "labels": {"tier": "web"}, "taints": [Taint("only", None, "NO_EXECUTE")]}
    status = boot(os, "", managed=ManagedBy(**managed))
    assert (status.ready, status.max_pods) == (True, 110 if os == "windows" else 29)
    assert (status.labels["tier"], status.taints) == ("web", (Taint("only", "", "NoExecute"),))
    assert not boot(os, "", managed=ManagedBy(**managed, custom_ami=True)).registered


@pytest.mark.parametrize(
    ("os", "user_data"),
    [
        ("al2023", mime(node_config("{kubelet: {config: {maxPods: 50}}}"))),
        ("bottlerocket", "settings.kubernetes.max-pods = 50"),
    ],
)
def test_the_users_settings_win_over_those_that_eks_adds(os, user_data):
    assert boot(os, user_data, managed=ManagedBy("a")).max_pods == 50


@pytest.mark.parametrize(
    ("os", "user_data", "reason"),
    [
        ("al2023", "#!/bin/bash\necho hi\n", "MIME"),
        ("al2", mime(("text/x-shellscript", BOOTSTRAP)), "so does the part that EKS adds"),
        ("windows", POWERSHELL, "so does the part that EKS adds"),
        ("bottlerocket", 'settings.motd = "a \\"b\\""', "escaped quote"),
        ("bottlerocket", '[settings."kubernetes"]', "quoted key"),
    ],
)
def test_user_data_that_eks_cannot_merge_is_fatal(os, user_data, reason):
    assert reason in boot(os, user_data, managed=ManagedBy("a")).reason


def test_eks_raises_max_pods_under_prefix_delegation():
    target = Target(SETTINGS, ENDPOINT, CA, prefix_delegation=True)
    assert boot("al2023", "", target=target, managed=ManagedBy("a")).max_pods == 110


def test_a_linux_node_is_ready_only_with_a_cni():
    status = boot("al2023", NODE_CONFIG, has_cni=False)
    assert (status.registered, status.ready, status.reason) == (True, False, "no CNI plugin is installed")


@pytest.mark.parametrize(("entry_type", "reason"), [("STANDARD", "system:nodes"), ("EC2", "signs in as")])
def test_a_role_must_sign_in_as_that_node(entry_type, reason):
    status = boot("al2023", NODE_CONFIG, entry_type)
    assert not status.registered
    assert reason in status.reason


def test_a_windows_node_needs_its_own_group():
    assert "eks:kube-proxy-windows" in boot("windows", POWERSHELL, "EC2_LINUX").reason
