"""Settings of what makes a cluster ready for applications: controllers, storage, DNS and other charts."""

import re
from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.addons import AddonVersion
from eks_components.spec.base import ON_OR_ABSENT, Settings
from eks_components.spec.changes import Replaces, Updates
from eks_components.spec.iam import RoleChoice
from eks_components.spec.installed import ChartVersion, Installed, Repository

Mode = Literal["pod_identity", "irsa"]

EBS_DRIVER, EFS_DRIVER = "aws-ebs-csi-driver", "aws-efs-csi-driver"
# The EKS add-on behind each key. The first two have a namespace and a service account of the same name.
ADDON_OF = {
    "external_dns": "external-dns",
    "cert_manager": "cert-manager",
    "metrics_server": "metrics-server",
}

ZoneId = Annotated[v.Id, v.id_shape(r"Z[A-Z0-9]{1,31}", "the id of a hosted zone", "Give one like Z0123ABC.")]
ZoneIds = Annotated[v.Unique[ZoneId], Field(max_length=100)]
FileSystemId = Annotated[
    v.Id, v.id_shape(r"fs-[0-9a-f]{8,40}", "the id of a file system", "Give one like fs-0a1b2c3d.")
]


def release_complaint(name: str) -> str | None:
    return v.name_complaint(name, 53, r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "lower-case letters, digits and -")


class ControllerSpec(RoleChoice, Installed):
    """Settings of a controller with a chart and a role."""

    switch = ON_OR_ABSENT

    namespace: Replaces[v.Namespace] = "kube-system"
    """Its namespace."""
    mode: Updates[Mode | None] = None
    """How its pods get their role. Default: Pod Identity, or `irsa` on Fargate."""


class LoadBalancerControllerSpec(ControllerSpec):
    """Balancers for Ingresses of the class `alb`, and for Services. `true` takes these defaults."""

    service_account: Replaces[v.ServiceAccount] = "aws-load-balancer-controller"
    """Its service account."""
    install: Updates[bool | None] = None
    """Install the controller. Default: unless Auto Mode, which has one built in, is on."""


class ClusterAutoscalerSpec(ControllerSpec):
    """Cluster Autoscaler, which sizes the node groups. `true` takes these defaults."""

    service_account: Replaces[v.ServiceAccount] = "cluster-autoscaler"
    """Its service account."""


class StorageSpec(Settings):
    """Volume drivers and their storage classes. `true` takes these defaults."""

    switch = ON_OR_ABSENT

    ebs: Updates[bool] = True
    """The EBS driver, and a default class of encrypted gp3 volumes."""
    reclaim: Updates[Literal["retain", "delete"]] = "retain"
    """What becomes of an EBS volume when its claim is deleted. It applies to volumes made from then on."""
    efs: Updates[bool] = False
    """The EFS driver."""
    efs_file_system_id: Updates[FileSystemId | None] = None
    """A file system of yours, in which the class `efs` gives each claim a folder."""


class MetricsServerSpec(Settings):
    """metrics-server, for `kubectl top` and for scaling pods. `true` takes these defaults."""

    switch = ON_OR_ABSENT

    version: Updates[AddonVersion | None] = None
    """Version of the EKS add-on. By default it is EKS's, and stays until the Kubernetes version changes."""
    values: Updates[v.Data] = {}
    """Its configuration. It merges over the library's."""


class CertManagerSpec(RoleChoice, MetricsServerSpec):
    """cert-manager. `true` takes these defaults, and makes no role."""

    zones: Updates[ZoneIds] = []
    """Ids of the Route 53 zones in which it may answer DNS-01 challenges."""


class ExternalDnsSpec(RoleChoice, MetricsServerSpec):
    """external-dns, which keeps DNS records for Ingresses and Services."""

    zones: Updates[Annotated[ZoneIds, Field(min_length=1)]]
    """Ids of the Route 53 zones that it may change."""
    mode: Updates[Mode | None] = None
    """How its pods get their role. Default: Pod Identity, or `irsa` on Fargate."""


class ChartSpec(RoleChoice):
    """A Helm chart of your choice. It gets a role only if `role` or `role_arn` says something."""

    chart: Updates[v.Text]
    """Its name in `repository`, an `oci://` address, or a path that starts with `./`, `../` or `/`."""
    namespace: Replaces[v.Namespace]
    """Its namespace, which is made if it does not exist."""
    repository: Updates[Repository | None] = None
    """Where a chart that is given by name is."""
    version: Updates[ChartVersion | None] = None
    """Its exact version. Needed unless `chart` is a path."""
    values: Updates[v.Data] = {}
    """Chart values. With a role they merge over `serviceAccount.name` and its annotation."""
    service_account: Replaces[v.ServiceAccount | None] = None
    """The service account that gets the role. Default: the release's name."""
    mode: Updates[Mode | None] = None
    """How its pods get the role. Default: Pod Identity, or `irsa` on Fargate."""
    after: Updates[v.Unique[str]] = []
    """Keys of charts that are installed before this one, and removed after it."""
    timeout: Updates[v.Duration] = "10m"
    """How long its pods and jobs may take to get ready."""

    @property
    def is_local(self) -> bool:
        return bool(re.match(r"\.{0,2}/", self.chart))

    @property
    def has_role(self) -> bool:
        return self.role_arn is not None or self.differs("role")
