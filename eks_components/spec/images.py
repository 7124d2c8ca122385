"""The EKS-optimised image of a group: its AMI type, and the SSM parameters that name its releases."""

from eks_components.spec.instances import machine_of
from eks_components.spec.node_group import NodeGroupSpec

_SSM = "/aws/service"
DEFAULT_WINDOWS = "core-2022"
CONTAINER_DISKS = {
    "al2023": "/dev/xvda",
    "al2": "/dev/xvda",
    "bottlerocket": "/dev/xvdb",
    "windows": "/dev/sda1",
}


def has_own_image(group: NodeGroupSpec) -> bool:
    return group.ami_id is not None or (group.launch_template is not None and group.launch_template.has_image)


def ami_type(group: NodeGroupSpec) -> str:
    """EKS's `amiType`. With an image of the user's it is `CUSTOM`."""
    if has_own_image(group):
        return "CUSTOM"
    machine = machine_of(group)
    architecture = "ARM_64" if machine.architecture == "arm64" else "x86_64"
    accelerator = "" if machine.accelerator == "none" else machine.accelerator.upper()
    match group.os:
        case "al2023":
            parts = ["AL2023", architecture, accelerator or "STANDARD"]
        case "al2":
            parts = ["AL2", architecture, "GPU" if accelerator else ""]
        case "bottlerocket":  # Its standard image has the Neuron driver.
            nvidia = accelerator if accelerator == "NVIDIA" else ""
            parts = ["BOTTLEROCKET", architecture, nvidia, (group.os_variant or "").upper()]
        case "windows":
            parts = ["WINDOWS", *(group.os_variant or DEFAULT_WINDOWS).upper().split("-"), architecture]
    return "_".join(filter(None, parts))


def image_parameter(group: NodeGroupSpec, version: str) -> str:
    """The SSM parameter that holds the id of the newest image for a Kubernetes version."""
    return f"{_directory(group, version)}/image_id"


def release_parameter(group: NodeGroupSpec, version: str) -> str | None:
    """The SSM parameter that holds that image's release version. Windows has none."""
    if group.os == "windows":
        return None
    return (
        f"{_directory(group, version)}/{'image_version' if group.os == 'bottlerocket' else 'release_version'}"
    )


def _directory(group: NodeGroupSpec, version: str) -> str:
    machine = machine_of(group)
    match group.os:
        case "windows":
            edition, year = (group.os_variant or DEFAULT_WINDOWS).split("-")
            image = f"Windows_Server-{year}-English-{edition.title()}-EKS_Optimized-{version}"
            return f"{_SSM}/ami-windows-latest/{image}"
        case "bottlerocket":
            parts = [
                "aws-k8s",
                version,
                "nvidia" if machine.accelerator == "nvidia" else None,
                group.os_variant,
            ]
            return f"{_SSM}/bottlerocket/{'-'.join(filter(None, parts))}/{machine.architecture}/latest"
        case "al2":
            x86_suffix = "" if machine.accelerator == "none" else "-gpu"
            suffix = "-arm64" if machine.architecture == "arm64" else x86_suffix
            flavour = f"amazon-linux-2{suffix}"
        case "al2023":
            kind = "standard" if machine.accelerator == "none" else machine.accelerator
            flavour = f"amazon-linux-2023/{machine.architecture}/{kind}"
    return f"{_SSM}/eks/optimized-ami/{version}/{flavour}/recommended"
