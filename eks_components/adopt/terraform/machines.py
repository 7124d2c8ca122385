"""What a launch template or a launch configuration says about a group's machines."""

import base64
import re
from dataclasses import dataclass

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.spec.images import CONTAINER_DISKS

_OS_MARKERS = {
    "<powershell>": "windows",
    "node.eks.aws": "al2023",
    "/etc/eks/bootstrap.sh": "al2",
    "[settings.kubernetes]": "bottlerocket",
    "settings.kubernetes.": "bottlerocket",
}
_VOLUME_TYPES = ("gp2", "io1", "io2", "st1", "sc1", "standard")


@dataclass(frozen=True)
class Machine:
    """`source` is empty for a group that has no template, or one that the state does not hold."""

    source: Values

    @property
    def template(self) -> Resource | None:
        source = self.source
        return source if isinstance(source, Resource) and source.type == "aws_launch_template" else None

    @property
    def user_data(self) -> bytes:
        """Only searched, never copied: it often holds secrets."""
        key = "user_data" if self.template else "user_data_base64"
        try:
            return base64.b64decode(self.source.text(key) or "")
        except ValueError:
            return b""

    @property
    def has_sensitive_user_data(self) -> bool:
        return isinstance(self.source, Resource) and bool(
            self.source.marked & {"user_data", "user_data_base64"}
        )

    @property
    def os(self) -> str | None:
        return next((os for marker, os in _OS_MARKERS.items() if marker.encode() in self.user_data), None)

    @property
    def security_group_ids(self) -> list[str]:
        source = self.source
        on_interface = source.block("network_interfaces").texts("security_groups")
        return source.texts("vpc_security_group_ids") or on_interface or source.texts("security_groups")

    @property
    def instance_tags(self) -> dict[str, str]:
        blocks = [
            b for b in self.source.blocks("tag_specifications") if b.text("resource_type") == "instance"
        ]
        return blocks[0].mapping("tags") if blocks else {}

    @property
    def instance_profile(self) -> str | None:
        """Its name or its ARN."""
        if not self.template:
            return self.source.text("iam_instance_profile")
        profile = self.source.block("iam_instance_profile")
        return profile.text("arn") or profile.text("name")

    def kubelet_list(self, flag: str) -> list[str]:
        """The items of a flag such as `--node-labels`, less those that the script computes."""
        lists = re.findall(rf"{flag}[= ]['\"]?([^\s'\"]+)".encode(), self.user_data)
        items = [item for found in lists for item in found.split(b",")]
        return [item.decode("ascii") for item in items if re.fullmatch(rb"[\w./=:-]+", item)]

    def settings(self, os: str, shared_group_id: str | None) -> Tree:
        source, ids = self.source, self.security_group_ids
        metadata = source.block("metadata_options")
        return compact(
            **self._disks(os),
            ssh_key=source.text("key_name"),
            metadata=compact(
                require_tokens=False if metadata.text("http_tokens") == "optional" else None,
                hop_limit=unless(metadata.number("http_put_response_hop_limit") or 1, 1),
            ),
            detailed_monitoring=source.block("monitoring").flag("enabled") or None,
            security_group_ids=[id_ for id_ in ids if id_ != shared_group_id],
            cluster_security_group=False if ids and shared_group_id not in ids else None,
        )

    def _disks(self, os: str) -> Tree:
        mappings = self.source.blocks("block_device_mappings")
        disks = {m.text("device_name") or "": m.block("ebs") for m in mappings if m.block("ebs")}
        main = disks.pop(CONTAINER_DISKS[os], self.source.block("root_block_device"))
        extra = {
            device: {"size_gb": ebs.number("volume_size")} | _volume(ebs)
            for device, ebs in disks.items()
            if ebs.number("volume_size") and device not in ("/dev/xvda", "/dev/sda1")
        }
        return compact(disk_gb=main.number("volume_size") or None, disk=_volume(main), volumes=extra)


def _volume(ebs: Values) -> Tree:
    kind = ebs.text("volume_type") or "gp3"
    encrypted = str(ebs.values.get("encrypted")).lower() != "false"
    return compact(
        type=kind if kind in _VOLUME_TYPES else None,
        iops=(ebs.number("iops") or None) if kind in ("gp3", "io1", "io2") else None,
        throughput=(ebs.number("throughput") or None) if kind == "gp3" else None,
        encrypted=None if encrypted else False,
        kms_key_arn=ebs.text("kms_key_id") if encrypted else None,
    )
