"""Arguments of the EKS cluster for its network and optional features.

The provider keeps the old value of a block that is dropped, so a feature that was ever on is
turned off in so many words.
"""

from typing import Any

from pulumi import Input

from eks_components.render.merge import present
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec


def feature_args(
    spec: ControlPlaneSpec, record: Record, auto_mode_role_arn: Input[str] | None
) -> dict[str, Any]:
    network: dict[str, Any] = {"ip_family": spec.ip_family, "service_ipv4_cidr": spec.service_cidr}
    args: dict[str, Any] = {"kubernetes_network_config": network}
    if "auto_mode" in record.features:
        on = {"enabled": spec.auto_mode is not None}  # EKS takes the three only together.
        pools = spec.auto_mode.node_pools if spec.auto_mode else []
        args["compute_config"] = {
            **on,
            **({"node_pools": pools, "node_role_arn": auto_mode_role_arn} if pools else {}),
        }
        args["storage_config"] = {"block_storage": on}
        network["elastic_load_balancing"] = on
    if "hybrid_nodes" in record.features:
        hybrid = spec.hybrid_nodes
        args["remote_network_config"] = {
            "remote_node_networks": {"cidrs": hybrid.node_cidrs if hybrid else []},
            "remote_pod_networks": {"cidrs": hybrid.pod_cidrs} if hybrid and hybrid.pod_cidrs else None,
        }
    if "scaling_tier" in record.features:
        args["control_plane_scaling_config"] = {"tier": spec.scaling_tier or "standard"}
    if "support" in record.features:
        args["upgrade_policy"] = {"support_type": (spec.support or "extended").upper()}
    if "zonal_shift" in record.features:
        args["zonal_shift_config"] = {"enabled": spec.zonal_shift}
    return dict(present(args))


def vpc_config(
    spec: ControlPlaneSpec, node_subnet_ids: Any, security_group_ids: list[Any], admitted: Any = None
) -> Any:
    """`admitted` is the list of a public-only endpoint, with the addresses of the nodes."""
    endpoint, own_subnet_ids = spec.endpoint, spec.network.control_plane_subnet_ids
    everyone = ["0.0.0.0/0", "::/0"] if spec.ip_family == "ipv6" else ["0.0.0.0/0"]
    callers = (endpoint.public_cidrs or everyone) if admitted is None else admitted
    return {
        "subnet_ids": node_subnet_ids if own_subnet_ids is None else own_subnet_ids,
        "security_group_ids": security_group_ids,
        "endpoint_private_access": endpoint.private,
        "endpoint_public_access": endpoint.public,
        **({"public_access_cidrs": callers} if endpoint.public else {}),
    }
