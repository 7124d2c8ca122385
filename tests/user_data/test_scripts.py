"""A script goes to the program that can read it, and one that the OS cannot run is refused."""

import json

import pytest

from eks_components.sandbox.kube import user_data as machine
from eks_components.spec import NodeGroupSpec
from eks_components.spec.error import SpecError
from tests.user_data.support import WAYS, parts, rendered

HEAD = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
BODY = "spec: {kubelet: {config: {maxPods: 17}}}\n"
AS_JSON = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}
SHELL = "text/x-shellscript"


def mime(kind, text):
    head = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n'
    return f"{head}--B\nContent-Type: {kind}\n\n{text}\n--B--\n"


@pytest.mark.parametrize(
    "script",
    [
        HEAD + BODY,
        f"# Our limit.\n\n---\n{HEAD}{BODY}",
        f"#includes our limit\n{HEAD}{BODY}",
        f"apiVersion: \"node.eks.aws/v1alpha1\"\n'kind': NodeConfig\n{BODY}",
        BODY + HEAD,
        f"\ufeff{HEAD}{BODY}---\n".replace("\n", "\r\n"),
        json.dumps(AS_JSON | {"spec": {"kubelet": {"config": {"maxPods": 17}}}}, indent=2),
    ],
)
def test_a_node_config_reaches_nodeadm_however_it_is_written(script):
    assert machine.read("al2023", rendered("al2023", pre_script=script).encode()).max_pods == 17


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("#includes our proxy\nexport A=1", SHELL),
        ("#include our proxy\nexport A=1", SHELL),
        ("# cloud-config\nyum install -y jq", SHELL),
        ("#cloud-configuration follows\nyum install -y jq", SHELL),
        ("#cloud-config is not used here\nyum install -y jq", SHELL),
        (f"cat > /etc/extra.yaml <<EOF\n{HEAD}{BODY}EOF", SHELL),
        ("#include\nhttps://example.com/a\n# More.\nhttps://example.com/b", "text/x-include-url"),
        ("#include https://example.com/a", "text/x-include-url"),
        ("#cloud-config\npackages: [jq]", "text/cloud-config"),
        ("#cloud-config-archive\n- {type: text/cloud-config, content: ''}", "text/cloud-config-archive"),
        ("#cloud-boothook\n#!/bin/sh\ntrue", "text/cloud-boothook"),
        ("## template: jinja\n#!/bin/sh\necho {{ v1.region }}", "text/jinja2"),
    ],
)
@pytest.mark.parametrize("os", ["al2023", "al2"])
def test_a_comment_is_not_taken_for_a_marker_of_cloud_init(os, script, kind):
    ((sent, text),) = parts(rendered(os, "managed", pre_script=script))
    assert (sent, text.endswith(script)) == (kind, True)


@pytest.mark.parametrize(
    ("os", "setting", "script", "words"),
    [
        ("al2", "pre_script", HEAD + BODY, "only AL2023 reads"),
        ("al2", "post_script", f"# Ours.\n{HEAD}", "only AL2023 reads"),
        ("al2", "pre_script", mime("application/node.eks.aws", HEAD), "only AL2023 reads"),
        ("windows", "pre_script", HEAD + BODY, "only PowerShell"),
        ("windows", "post_script", "#cloud-config\npackages: [jq]", "only PowerShell"),
        ("windows", "pre_script", "\n#!/bin/bash\ntrue", "only PowerShell"),
        ("windows", "pre_script", mime(SHELL, "#!/bin/sh"), "only PowerShell"),
        ("al2023", "pre_script", "<powershell>\ndir\n</powershell>", "is PowerShell"),
        ("al2023", "pre_script", "[settings.kubernetes]\nmax-pods = 9", "Bottlerocket's TOML"),
        ("al2023", "pre_script", f"{HEAD}spec: {{kubelet", "not valid YAML"),
        ("al2023", "pre_script", f"{HEAD}---\n{HEAD}", "several YAML documents"),
        ("al2023", "pre_script", f"kind: NodeConfig\n{BODY}", "would not recognise"),
        ("al2023", "pre_script", mime("application/node.eks.aws", BODY), "would not recognise"),
        ("al2023", "pre_script", "#cloud-config\nyum install -y jq", "not a YAML mapping"),
        ("al2023", "pre_script", "# Ours.\n#cloud-config\npackages: [jq]", "very first line"),
        ("al2023", "pre_script", "# cloud-config\npackages: [jq]", "very first line"),
        ("al2023", "pre_script", "#include\nyum install -y jq", "no URL"),
    ],
)
def test_what_the_os_cannot_run_is_refused(os, setting, script, words):
    with pytest.raises(SpecError) as caught:
        NodeGroupSpec(os=os, **WAYS["self-managed"], **{setting: script})
    (problem,) = caught.value.problems
    assert (problem.key, words in problem.message) == (setting, True)
