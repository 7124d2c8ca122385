"""A state as the start of a rehearsal: where its cloud is, and who deploys it. It needs no sandbox."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.facts import tokens
from eks_components.rehearsal.exported import Export, Resource
from eks_components.rehearsal.restore.records import GUARD, Record
from eks_components.sandbox.providers.values import lookup

_IDENTITY = f"{GUARD}Identity"
_IPV4_RANGE = re.compile(r"[0-9.]+/[0-9]+")


@dataclass(frozen=True)
class Start:
    export: Export
    records: list[Record]

    @classmethod
    def read(cls, path: Path) -> "Start":
        export = Export.read(path)
        start = cls(export, list(map(Record.of, export.resources)))
        if not start.of_type(tokens.CLUSTER):
            fix = "Export the stack that has the cluster, or rehearse from nothing, without --from-state."
            raise InputError(f"{path}: has no EKS cluster. {fix}")
        if any(guard.unread for guard in start.of_type(_IDENTITY, made=False)):
            raise InputError(f"{path}: the cluster's name is encrypted. Export it with `--show-secrets`.")
        return start

    def of_type(self, *types: str, made: bool = True) -> list[Record]:
        return [each for each in self.records if each.type in types and (each.exists or not made)]

    @property
    def cluster(self) -> Record:
        """The first that stays."""
        return min(self.of_type(tokens.CLUSTER), key=lambda each: bool(each.fields.get("delete")))

    @property
    def service_ranges(self) -> list[str]:
        """Of its IPv4 clusters. EKS draws a new range for an IPv6 one."""
        networks = (each.outputs.get("kubernetesNetworkConfig") for each in self.of_type(tokens.CLUSTER))
        found = (str(lookup(network, "serviceIpv4Cidr")) for network in networks)
        return list(filter(_IPV4_RANGE.fullmatch, found))

    def as_exported(self, record: Record) -> Resource:
        return self._exported[record]

    @cached_property
    def _exported(self) -> dict[Record, Resource]:
        return dict(zip(self.records, self.export.resources, strict=True))

    def region_of(self, record: Record) -> str | None:
        return self.export.region_of(self.as_exported(record))

    @property
    def account(self) -> str | None:
        return self.export.account_of(self.as_exported(self.cluster))

    def remembered(self, cluster: Record) -> dict[str, Any]:
        """What the `Identity` guard knows of a cluster. Empty if the library did not make it."""
        for guard in self.of_type(_IDENTITY, made=False):
            try:
                record = json.loads(guard.inputs["record"])
            except (KeyError, TypeError, ValueError):
                raise InputError(f"{self.export.name}: the record of {guard.urn} is damaged.") from None
            while isinstance(record, dict):
                if record.get("name") == cluster.id:
                    return record
                record = record.get("previous")
        return {}

    def creator(self, cluster: Record) -> str | None:
        """Whom EKS made an admin. None stands for whoever deploys."""
        creator = self.remembered(cluster).get("creator")
        return str(creator) if self._is_ours(creator) else None

    @property
    def deployer(self) -> str | None:
        """The role that the provider assumes, or else the first deployer if they are still an admin."""
        first = self.remembered(self.cluster).get("deployer")
        admins = [
            policy.inputs.get("principalArn")
            for policy in self.of_type(tokens.ACCESS_POLICY)
            if str(policy.inputs.get("policyArn")).endswith("/AmazonEKSClusterAdminPolicy")
            and lookup(policy.inputs, "accessScope", "type") == "cluster"
        ]
        role = self.export.role_for(self.as_exported(self.cluster))
        ranked = [role, first if first in admins else None, self.creator(self.cluster), *admins, first]
        return next(filter(self._is_ours, ranked), None)

    def _is_ours(self, arn: Any) -> bool:
        return isinstance(arn, str) and any(
            f":iam::{self.account}:{kind}/" in arn for kind in ("role", "user")
        )
