"""What is left of a state, and the blocks that make Terraform let go of the rest."""

import json
import re

import pytest

from eks_components.adopt.terraform.release import release
from eks_components.adopt.terraform.state import read_state
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import InputError
from tests.adopt.support import PROGRAMS, run


def into_module(state, module, but=("aws_ssm_parameter",)):
    for resource in state.resources:
        if resource["type"] not in but:
            resource["module"] = ".".join(filter(None, [module, resource.get("module")]))


def targets(text):
    return re.findall(r"removed \{\n  from = (.*)\n  lifecycle \{\n    destroy = false\n", text)


def test_the_clusters_module_goes_whole_with_what_others_still_use_in_it(new):
    into_module(new, "module.eks")
    new.add("aws_db_instance", "shop", {"kms_key_id": new.values("aws_kms_key")["arn"]})
    found = new.adopt()
    assert found.code == targets(found.removed) == ["module.eks"]
    assert re.search(
        r"Terraform forgets these.*(\n  .*)*\n  module.eks.aws_kms_key.this: .* aws_db_instance", found.report
    )


def test_a_module_that_has_other_jobs_loses_only_what_is_adopted(new):
    into_module(new, "module.platform", but=())
    found = new.adopt()
    assert {"module.platform.aws_eks_cluster.this", "module.platform.module.group"} <= set(found.code)
    assert not [place for place in found.code if place == "module.platform" or "ssm" in place]


def test_a_module_of_many_roles_does_not_go_for_one_of_them(new):
    new.add_role("web", new.irsa("apps:web"), "module.iam")
    for name in ("billing", "support"):
        new.add_role(name, {"Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}, "module.iam")
    assert [place for place in new.adopt().code if "iam." in place] == ["module.iam.aws_iam_role.web"]


def test_one_instance_of_several_is_moved_aside_since_no_block_takes_a_key(new, old):
    into_module(new, 'module.eks["new"]', but=())
    new.drop("aws_ssm_parameter")
    into_module(old, 'module.eks["old"]', but=())
    new.resources += old.resources
    found = new.adopt("modern")
    (target,) = targets(found.removed)
    assert f'moved {{\n  from = module.eks["new"]\n  to   = {target}\n}}' in found.removed
    assert (found.code, found.safe) == (['module.eks["new"]'], {})


def test_only_what_lives_in_terraform_alone_is_safe_to_destroy(new):
    into_module(new, "module.eks")
    vpc = new.values("aws_eks_cluster")["vpc_config"][0]
    for type_ in ("time_sleep", "null_resource", "random_password"):
        new.add(type_, "inside", {"id": "1"}, "module.eks")
        new.add(type_, "outside", {"id": "2"})
    new.add("aws_route_table", "private", {"id": "rtb-0123456789abcdef0", "vpc_id": vpc["vpc_id"]})
    new.add("aws_route", "out", {"route_table_id": "rtb-0123456789abcdef0", "nat_gateway_id": "nat-01234567"})
    new.add("aws_nat_gateway", "this", {"id": "nat-01234567"})
    found = new.adopt()
    assert list(found.safe) == ["module.eks.time_sleep.inside", "module.eks.null_resource.inside"]
    assert found.in_use["aws_nat_gateway.this"] == "it is part of the cluster's network"
    assert "nor show that nothing needs it" in found.in_use["aws_ssm_parameter.unrelated"]


def test_the_steps_say_when_the_kubernetes_provider_is_still_needed(new, old):
    assert ["KUBE_CONFIG_PATH" in state.adopt().report for state in (new, old)] == [False, True]


def test_an_address_that_is_not_one_never_reaches_the_blocks(new):
    new.block("aws_kms_key")["name"] = 'this\n}\nresource "x" "y" {'
    with pytest.raises(InputError, match="is no address"):
        new.adopt()


def test_the_blocks_go_to_stderr_or_to_a_file_that_holds_nothing_else(tmp_path):
    state, file = PROGRAMS / "karpenter.state.json", tmp_path / "removed.tf"
    written = run("adopt", state, "--removed", file)
    assert "aws_eks_cluster.this" in targets(file.read_text())
    assert (targets(written.stderr), "state rm" in written.stderr) == ([], False)
    assert file.read_text() in run("adopt", state).stderr
    file.write_text("# Mine.")
    refused = run("adopt", state, "--removed", file)
    assert (refused.exit_code, refused.stdout, file.read_text()) == (2, "", "# Mine.")


@pytest.mark.sandbox
@pytest.mark.long
def test_opentofu_forgets_single_instances_whatever_their_keys(sandbox, tmp_path):
    def tofu(*arguments):
        return sandbox.run([sandbox.tool("tofu"), *arguments, "-no-color"], cwd=tmp_path, check=True).stdout

    def write(keys):
        each = f"for_each = toset({json.dumps(keys).replace('${', '$${')})"
        (tmp_path / "main.tf").write_text(
            f'module "m" {{\n source = "./m"\n {each}\n}}\nresource "terraform_data" "r" {{ {each} }}\n'
        )

    (tmp_path / "m").mkdir()
    (tmp_path / "m/main.tf").write_text('resource "terraform_data" "inner" { count = 2 }')
    write(["stays", 'go"es] ${x}.module.é'])
    tofu("init")
    tofu("apply", "-auto-approve")
    state = read_state(tmp_path / "terraform.tfstate")
    going = [resource for resource in state.resources if "stays" not in resource.address]
    write(["stays"])
    assert "3 to destroy" in tofu("plan")

    (tmp_path / "removed.tf").write_text(release(Takeover(state, going[0], rewritten=going)).text)
    assert "0 added, 0 changed, 0 destroyed, 3 forgotten" in tofu("apply", "-auto-approve")
