"""The node roles of a `Platform`. They are made apart from their users, who may share one."""

from pulumi import ResourceOptions

from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.iam.node_role import NodeRole, RoleKind, tags_of
from eks_components.render import names
from eks_components.spec import ClusterSpec, FargateProfileSpec, KarpenterSpec, NodeGroupSpec
from eks_components.spec.iam import RoleChoice


class NodeRoles:
    def __init__(self, platform: str, ref: ClusterRef, spec: ClusterSpec, opts: ResourceOptions) -> None:
        self._platform, self._ref, self._opts = platform, ref, opts
        self._writes_rows = spec.aws_auth.enabled
        self._users = [*spec.node_groups.values(), *spec.fargate_profiles.values(), spec.karpenter]
        self._owners: dict[str, str] = {}
        self._need_entries: set[str] = set()
        self.by_key: dict[str, NodeRole] = {}

    def of_group(self, key: str, group: NodeGroupSpec) -> NodeRole:
        """Another OS family or kind gets another role: its access entry has another type or owner."""
        windows = group.os == "windows"
        suffix = ("" if group.kind == "managed" else "self-") + ("windows" if windows else "node")
        return self._role(f"node_groups.{key}", f"{key}-{suffix}", group, "windows" if windows else "linux")

    def of_profile(self, key: str, profile: FargateProfileSpec) -> NodeRole:
        return self._role(f"fargate_profiles.{key}", f"{key}-fargate", profile, "fargate")

    def of_karpenter(self, karpenter: KarpenterSpec) -> NodeRole:
        return self._role("karpenter", "karpenter-nodes", karpenter, "linux")

    def leave_out_entries(self) -> None:
        """Those that `omit` names, where a row of aws-auth can stand in. Call once every role is made."""
        if self._ref.auth_mode != "API_AND_CONFIG_MAP":
            return
        wiring = wiring_of(self._ref)
        for key, role in self.by_key.items():
            if key not in self._need_entries and wiring.omits("eks.AccessEntry", role.entry_name(self._ref)):
                wiring.without_entry.add(role.key)

    def _role(self, owner: str, key: str, choice: RoleChoice, kind: RoleKind) -> NodeRole:
        """A role with a known ARN or name is keyed by it, so its groups share it, and its row or entry."""
        arn = choice.role_arn
        if isinstance(arn, str):
            key, owner = names.arn_key(arn), arn
        elif choice.role.name:
            key, owner = f"role-{choice.role.name}", f"the role {choice.role.name}"
        name = f"{self._platform}-{key}"
        if (other := self._owners.setdefault(key, owner)) != owner:
            refuse(
                owner,
                f"it and {other} would both get the role {name}, with the policies of only one. Change "
                "either key. If both are deployed, give this one that role's ARN as `role_arn`.",
            )
        by_eks = kind == "fargate" or (isinstance(choice, NodeGroupSpec) and choice.kind == "managed")
        # Nobody else can keep a row for a name that is generated anew.
        if by_eks or not (self._writes_rows or arn is not None or choice.role.name):
            self._need_entries.add(key)
        if key not in self.by_key:
            tags = tags_of(choice, self._users)
            self.by_key[key] = NodeRole(
                name, self._ref, choice.role, kind=kind, arn=arn, tags=tags, opts=self._opts
            )
        return self.by_key[key]
