"""Volume drivers and their storage classes."""

from typing import Any

import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.addons.addon import Addon
from eks_components.components.controllers import hosting
from eks_components.components.controllers.installation import Installation
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import after, refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.render import addon_roles
from eks_components.spec import AddonSpec, StorageSpec
from eks_components.spec.controllers import EBS_DRIVER, EFS_DRIVER

_PROVISIONERS = {EBS_DRIVER: "ebs.csi.aws.com", EFS_DRIVER: "efs.csi.aws.com"}
_OF_AUTO_MODE = "ebs.csi.eks.amazonaws.com"
_AUTO_MODE_NODES = [
    {"match_label_expressions": [{"key": "eks.amazonaws.com/compute-type", "values": ["auto"]}]}
]
_DEFAULT = "storageclass.kubernetes.io/is-default-class"


class Storage(Component):
    """It uses the drivers' add-ons if this program has them, and makes them if not.

    `drivers=False` says that a cluster declared elsewhere has them. A claim that takes its class from
    `classes` waits for the driver, whatever its provider.
    """

    kind = "Storage"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: StorageSpec | Dict | None = None,
        *,
        drivers: bool = True,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, StorageSpec, spec)
        wiring, auto_mode = wiring_of(cluster), cluster.auto_mode_pools is not None
        if not hosting.has_nodes(cluster):
            refuse(name, "its drivers have no node to run on. Declare a node group or a node pool first.")
        wiring.claim("the storage classes", name)
        super().__init__(name, opts, wiring.lookups)
        self._cluster, self._makes_drivers = cluster, drivers
        self._site = site = Installation(self, cluster)
        self._classes: dict[str, Resource] = {}
        ebs: dict[str, Any] = {
            "parameters": {"type": "gp3", "encrypted": "true"},
            "reclaim_policy": spec.reclaim.title(),
            "volume_binding_mode": "WaitForFirstConsumer",  # Or it may be in a zone where its pod cannot run.
            "allow_volume_expansion": True,
        }
        # Auto Mode's driver serves its own nodes, and no others.
        has_own_nodes = (
            not auto_mode
            or EBS_DRIVER in wiring.addons
            or hosting.has_groups(cluster)
            or bool(wiring.karpenter)
        )
        waits: list[Resource] = []
        if spec.ebs and has_own_nodes:
            waits.append(self._driver(EBS_DRIVER))
            self._class("gp3", _PROVISIONERS[EBS_DRIVER], waits[-1], ebs, default=True)
        if spec.ebs and auto_mode:
            waits.append(site.cleanup(f"{name}-auto", "built-in driver", [], _OF_AUTO_MODE))
            on_its_nodes = ebs | {"allowed_topologies": _AUTO_MODE_NODES}
            self._class("auto-gp3", _OF_AUTO_MODE, waits[-1], on_its_nodes, default=not has_own_nodes)
        if spec.efs:
            waits.append(self._driver(EFS_DRIVER))
        if spec.efs_file_system_id is not None:
            folders = {
                "provisioningMode": "efs-ap",
                "fileSystemId": spec.efs_file_system_id,
                "directoryPerms": "700",
            }
            efs = {"parameters": folders, "reclaim_policy": "Retain", "mount_options": ["tls"]}
            self._class("efs", _PROVISIONERS[EFS_DRIVER], waits[-1], efs)
        ready = site.join(Stage.CONTROLLERS, [*waits, *self._classes.values()])
        self.classes: dict[str, Output[str]] = {key: after(key, [ready]) for key in self._classes}
        self.register_outputs({"classes": self.classes})

    def _driver(self, addon: str) -> Resource:
        """What stands between the driver and the pods that use it."""
        name, wiring = f"{self.logical_name}-{addon}", wiring_of(self._cluster)
        if addon not in wiring.addons and self._makes_drivers:
            # Like the other parts, it takes a cluster that is declared elsewhere to have the agent.
            by_agent = wiring.owner is None and self._cluster.oidc_provider_arn is None
            identity = addon_roles.usual_identity(addon, "pod_identity") if by_agent else None
            Addon(name, self._cluster, addon, AddonSpec(identity=identity), opts=child_of(self))
        needs = [wiring.addons[addon]] if addon in wiring.addons else []
        return self._site.cleanup(name, "driver", needs, _PROVISIONERS[addon])

    def _class(
        self,
        name: str,
        provisioner: str,
        driver: Resource,
        settings: dict[str, Any],
        *,
        default: bool = False,
    ) -> None:
        self._classes[name] = k8s.storage.v1.StorageClass(
            self._site.named(f"{self.logical_name}-{name}"),
            metadata={"name": name, "annotations": {_DEFAULT: str(default).lower()}},
            provisioner=provisioner,
            **settings,
            # Little of a class can change in place, and its volumes do not need it.
            opts=self._site.options(
                [driver], delete_before_replace=True, replace_on_changes=["parameters", "reclaimPolicy"]
            ),
        )
