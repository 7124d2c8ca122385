"""Capabilities, and the settings of groups and pods that only recent releases of the provider have."""

import json

from eks_components.testing import plan_spec
from tests.adopt.support import ACCOUNT, document, made

USER = "12345678-aaaa-bbbb-cccc-1234567890ab"
EDIT = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"


def test_a_capability_is_imported_with_its_role_and_the_access_that_eks_gave_that(new):
    trust = {"Action": "sts:AssumeRole", "Principal": {"Service": "capabilities.eks.amazonaws.com"}}
    role = new.add_role("argo", trust)
    idc = {"idc_instance_arn": "arn:aws:sso:::instance/ssoins-1234567890abcdef", "idc_region": "eu-west-1"}
    argo = {
        "namespace": "cd",
        "server_url": "https://argo.example.com",
        "aws_idc": [idc],
        "rbac_role_mapping": [{"role": "ADMIN", "identity": [{"id": USER, "type": "SSO_USER"}]}],
    }
    own = {"cluster_name": "modern", "capability_name": "cd", "type": "ARGOCD", "role_arn": role["arn"]}
    new.add("aws_eks_capability", "cd", own | {"configuration": [{"argo_cd": [argo]}]})
    access = {"cluster_name": "modern", "principal_arn": role["arn"], "policy_arn": EDIT}
    new.add("aws_eks_access_policy_association", "cd", access | {"access_scope": [{"type": "cluster"}]})
    found = new.adopt()
    settings = found.spec["capabilities"]["argocd"]
    assert (settings["namespace"], settings["admins"]) == ("cd", {"users": [USER]})
    assert settings["access"] == [{"name": "AmazonEKSEditPolicy"}]
    assert "configuration" not in found.spec["overrides"].get("eks.Capability/capability-argocd", {})
    assert "eks.Capability/capability-argocd" not in found.spec["keep"]
    assert (list(found.in_use), made(found.spec)) == (["aws_ssm_parameter.unrelated"], [])


def test_sessions_of_pods_and_the_namespace_of_an_add_on_become_settings(new):
    policy, target = document({"Action": "s3:GetObject", "Resource": "*"}), f"{ACCOUNT}:role/target"
    association = new.values("aws_eks_pod_identity_association")
    association |= {"disable_session_tags": True, "policy": policy}
    new.add(
        "aws_eks_pod_identity_association",
        "b",
        association
        | {"service_account": "b", "association_id": "a-2", "policy": None, "target_role_arn": target},
    )
    addon = {"addon_name": "aws-ebs-csi-driver", "namespace_config": [{"namespace": "storage"}]}
    new.add("aws_eks_addon", "ebs", new.values("aws_eks_addon", "coredns") | addon)
    spec = new.adopt().spec
    reports, other = spec["workload_identities"].values()
    assert (reports["session_tags"], reports["session_policy"]) == (False, json.loads(policy))
    assert other["target_role_arn"] == target
    assert spec["addons"]["aws-ebs-csi-driver"]["namespace"] == "storage"


def test_updates_repairs_warm_pools_hooks_and_processors_become_settings(new):
    rule = {"node_monitoring_condition": "Ready", "node_unhealthy_reason": "Hung"}
    rule |= {"min_repair_wait_time_mins": 10, "repair_action": "Reboot"}
    repair = {"enabled": True, "max_parallel_nodes_repaired_count": 2, "node_repair_config_overrides": [rule]}
    managed, own = new.values("aws_eks_node_group"), new.values("aws_autoscaling_group")
    managed["update_config"][0]["update_strategy"] = "MINIMAL"
    managed["node_repair_config"] = [repair]
    own["warm_pool"] = [{"pool_state": "Running", "min_size": 1, "max_group_prepared_capacity": -1}]
    own["initial_lifecycle_hook"] = [
        {"name": "up", "lifecycle_transition": "autoscaling:EC2_INSTANCE_LAUNCHING"}
    ]
    for name, metadata in (("down", None), ("secret", '{"token": "hunter2"}')):
        hook = {"name": name, "lifecycle_transition": "autoscaling:EC2_INSTANCE_TERMINATING"}
        hook |= {"autoscaling_group_name": own["name"], "notification_metadata": metadata}
        new.add("aws_autoscaling_lifecycle_hook", name, hook | {"heartbeat_timeout": 60})
    template = new.values("aws_launch_template", "edge")
    template |= {"instance_type": "m6i.2xlarge", "enclave_options": [{"enabled": True}]}
    template["cpu_options"] = [{"core_count": 4, "threads_per_core": 1}]
    found = new.adopt()
    general, edge = found.spec["node_groups"].values()
    assert (general["update_strategy"], general["repair"]["max_parallel"]) == ("minimal", 2)
    assert general["repair"]["rules"][0]["action"] == "reboot"
    assert (
        not {"update_config", "node_repair_config"}
        & found.spec["overrides"].get("eks.NodeGroup/general", {}).keys()
    )
    assert edge["warm_pool"] == {"state": "running", "min_size": 1}
    assert (edge["cpu"], edge["enclaves"]) == ({"cores": 4, "threads_per_core": 1}, True)
    assert {name: hook["timeout"] for name, hook in edge["lifecycle_hooks"].items()} == {
        "up": "3600s",
        "down": "60s",
    }
    assert "aws_autoscaling_lifecycle_hook.down" in found.adopted
    assert "aws_autoscaling_lifecycle_hook.secret" in found.in_use
    assert "hunter2" not in found.text + found.report
    del found.spec["imports"]  # The hooks would replace the group in the second update.
    assert "initialLifecycleHooks" in plan_spec(found.spec).one("autoscaling.Group").ignore_changes


def test_instance_requirements_become_the_setting(new):
    group = new.values("aws_autoscaling_group")
    wanted = {"vcpu_count": [{"min": 2, "max": 0}], "memory_mib": [{"min": 4096, "max": 8192}]}
    wanted |= {"accelerator_count": [{"min": 0, "max": 0}], "cpu_manufacturers": ["amd"], "bare_metal": ""}
    named = {"launch_template_id": group.pop("launch_template")[0]["id"], "version": "1"}
    template = {"launch_template_specification": [named], "override": [{"instance_requirements": [wanted]}]}
    group["mixed_instances_policy"] = [{"launch_template": [template]}]
    assert new.adopt().spec["node_groups"]["edge"]["instance_requirements"] == {
        "vcpus": {"min": 2},
        "memory_mib": {"min": 4096, "max": 8192},
        "cpu_manufacturers": ["amd"],
        "accelerators": {"max": 0},
    }


def test_efa_only_interfaces_become_settings_and_keep_their_own_rules(new):
    own = new.add(
        "aws_security_group", "efa", {"id": "sg-0123456789abcdef0", "name": "efa", "description": "EFA"}
    )
    for direction in ("ingress", "egress"):
        rule = {
            "security_group_id": own["id"],
            "referenced_security_group_id": own["id"],
            "ip_protocol": "-1",
        }
        new.add(
            f"aws_vpc_security_group_{direction}_rule", "efa", rule | {"security_group_rule_id": direction}
        )
    template, group = new.values("aws_launch_template", "edge"), new.values("aws_autoscaling_group")
    carried = [*template.pop("vpc_security_group_ids"), own["id"]]
    template["instance_type"], group["vpc_zone_identifier"] = "p4d.24xlarge", group["vpc_zone_identifier"][:1]
    template["network_interfaces"] = [
        {"network_card_index": card, "interface_type": kind, "security_groups": carried}
        for card, kind in enumerate(["efa", "efa-only", "efa", "efa-only"])
    ]
    spec = new.adopt().spec
    edge = spec["node_groups"]["edge"]
    assert (edge["efa"], edge["efa_only"], edge["efa_ip_cards"], made(spec)) == (True, True, [2], [])
