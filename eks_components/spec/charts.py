"""The charts that the library installs: where they are, and which versions suit which cluster."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from eks_components.facts.steps import minor

Numbers = tuple[int, ...]


@dataclass(frozen=True)
class KnownChart:
    """`default` is for a new install. A stack remembers its version, so raising this moves none."""

    name: str
    repository: str
    default: str
    oldest: str  # That takes our values, policy and objects.
    oldest_kubernetes: str
    image: tuple[str, ...]  # The value that names the image's repository.
    account: tuple[str, ...] = ("serviceAccount",)  # The values of its service account.
    needs: Mapping[str, str] = field(default_factory=dict)  # The lowest version, from a Kubernetes on.
    app: str | None = None  # The name in its pods' labels, if not the chart's.

    @property
    def labels(self) -> dict[str, str]:
        return pod_labels(self.name) | {"app.kubernetes.io/name": self.app or self.name}

    def lowest(self, kubernetes: str) -> str:
        """The lowest version of the chart that runs on this version of Kubernetes."""
        bounds = (chart for since, chart in self.needs.items() if minor(since) <= minor(kubernetes))
        return max([self.oldest, *bounds], key=numbers)

    def complaint(self, version: str, kubernetes: str) -> str | None:
        """Why this version of the chart does not suit the cluster, if it does not."""
        if minor(kubernetes) < minor(self.oldest_kubernetes):
            return f"needs Kubernetes {self.oldest_kubernetes} or later. Upgrade the cluster first."
        lowest = self.lowest(kubernetes)
        if numbers(version) < numbers(lowest):
            fix = f"Set `version` to that or a later one, such as {self.default}."
            return f"is too old for Kubernetes {kubernetes}, which needs {lowest}. {fix}"
        return None


def pod_labels(name: str) -> dict[str, str]:
    """Those that a chart gives its pods by convention."""
    return {"app.kubernetes.io/name": name, "app.kubernetes.io/instance": name}


def numbers(version: str) -> Numbers:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


KARPENTER = KnownChart(
    "karpenter",
    "oci://public.ecr.aws/karpenter",
    default="1.14.1",
    oldest="1.0.5",
    oldest_kubernetes="1.26",
    image=("controller", "image", "repository"),
    needs={"1.32": "1.2.0", "1.33": "1.5.0", "1.34": "1.6.0", "1.35": "1.9.0", "1.36": "1.13.0"},
)
LOAD_BALANCER_CONTROLLER = KnownChart(
    "aws-load-balancer-controller",
    "https://aws.github.io/eks-charts",
    default="3.5.0",
    oldest="1.7.0",
    oldest_kubernetes="1.22",
    image=("image", "repository"),
)
CLUSTER_AUTOSCALER = KnownChart(
    "cluster-autoscaler",
    "https://kubernetes.github.io/autoscaler",
    default="9.59.0",
    oldest="9.37.0",
    oldest_kubernetes="1.29",
    image=("image", "repository"),
    account=("rbac", "serviceAccount"),
    needs={"1.31": "9.38.0", "1.32": "9.45.0", "1.33": "9.47.0", "1.34": "9.51.0", "1.35": "9.54.0"},
    app="aws-cluster-autoscaler",
)
# By their keys in a spec. Stacks store these keys.
KNOWN_CHARTS = {
    "karpenter": KARPENTER,
    "load_balancer_controller": LOAD_BALANCER_CONTROLLER,
    "cluster_autoscaler": CLUSTER_AUTOSCALER,
}

# Cluster Autoscaler holds a copy of the scheduler, so its minor version is the cluster's.
_AUTOSCALER_PATCHES = {"1.29": 5, "1.30": 7, "1.31": 5, "1.32": 7, "1.33": 6, "1.34": 5, "1.35": 2, "1.36": 1}


def autoscaler_tag(kubernetes: str) -> str:
    return f"v{kubernetes}.{_AUTOSCALER_PATCHES.get(kubernetes, 0)}"


def autoscaler_tag_complaint(tag: object, kubernetes: str) -> str | None:
    found = re.match(r"v?(1\.\d+)\.", tag) if isinstance(tag, str) else None
    if found and found[1] != kubernetes:
        return f"is made for Kubernetes {found[1]}, and the cluster has {kubernetes}. Remove it, or match it."
    return None
