"""What has been decided so far about one cluster of a state."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from eks_components.adopt.draft import Tree
from eks_components.adopt.terraform.references import identifiers, references
from eks_components.adopt.terraform.state import Resource, State
from eks_components.errors import InputError, KeyPath
from eks_components.render.names import CLUSTER_TAG, generated_from


@dataclass(frozen=True)
class Claim:
    """A resource that the spec imports. `values` replaces its attributes where its type differs in Pulumi."""

    id: str
    resource: Resource | None  # None: it exists in AWS, but the state does not have it.
    values: Tree | None = None


@dataclass
class Takeover:
    state: State
    cluster: Resource
    # Parts of the spec that an earlier draft had and the checks refused, with why.
    declined: Mapping[KeyPath, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)  # Those that the spec gives to everything.
    machine_tags: dict[str, str] = field(default_factory=dict)  # Those of them that reach instances too.
    shared: set[Resource] = field(default_factory=set)  # Others use these too, so they are not claimed.
    claims: dict[str, Claim] = field(default_factory=dict)  # By address in the spec.
    omit: list[str] = field(default_factory=list)  # Addresses that the spec must leave out.
    rewritten: list[Resource] = field(default_factory=list)  # Taken over with no import.
    reasons: dict[Resource, str] = field(default_factory=dict)  # Why a resource is left behind.
    uncopied: list[str] = field(default_factory=list)  # What may hold a secret, and stays as it is.
    unconverted: list[str] = field(default_factory=list)  # What user data holds, and no setting.
    notes: list[str] = field(default_factory=list)
    comments: dict[KeyPath, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.cluster.required("name")

    @property
    def version(self) -> str:
        version = self.cluster.required("version")
        if not re.fullmatch(r"1\.[0-9]{1,3}", version):
            raise InputError(
                f"{self.cluster.place}: {version!r} is no version. The file is damaged: pull it again."
            )
        return version

    @property
    def region(self) -> str:
        return self._arn_parts()[3]

    @property
    def account(self) -> str:
        return self._arn_parts()[4]

    def _arn_parts(self) -> list[str]:
        parts = self.cluster.required("arn").split(":")
        if len(parts) < 6:
            raise InputError(
                f"{self.cluster.place}: its `arn` is no ARN. The file is damaged: pull the state again."
            )
        return parts

    @property
    def cluster_tag(self) -> str:
        return f"{CLUSTER_TAG}{self.name}"

    @property
    def primary_security_group_id(self) -> str | None:
        """The group that EKS made for the cluster."""
        return self.cluster.block("vpc_config").text("cluster_security_group_id")

    @property
    def issuer(self) -> str:
        """Of its service accounts' tokens, with no scheme."""
        return (self.cluster.block("identity").block("oidc").text("issuer") or "").removeprefix("https://")

    @property
    def log_group(self) -> Resource | None:
        name = f"/aws/eks/{self.name}/cluster"
        groups = [group for group in self.state.of("aws_cloudwatch_log_group") if group.text("name") == name]
        return next(filter(self.is_near, groups), None)

    @property
    def is_auto_mode(self) -> bool:
        return self.cluster.block("compute_config").flag("enabled")

    @property
    def auth_mode(self) -> str:
        return self.cluster.block("access_config").text("authentication_mode") or "CONFIG_MAP"

    @property
    def adopted(self) -> list[Resource]:
        claimed = [claim.resource for claim in self.claims.values() if claim.resource is not None]
        return list(dict.fromkeys([*claimed, *self.rewritten]))

    def claim(
        self, address: str, resource: Resource, id_: str | None = None, values: Tree | None = None
    ) -> None:
        self.claims[address] = Claim(id_ or resource.id, resource, values)

    def comment(self, *path: str, text: str) -> None:
        """Put `text` above a key of the spec."""
        self.comments[path] = text

    def find_own(self, type_: str, arn: str | None) -> Resource | None:
        """The resource with that ARN, if the state has it and nothing else uses it."""
        resource = self.state.find(type_, arn=arn)
        return None if resource in self.shared else resource

    def is_claimed(self, resource: Resource) -> bool:
        return any(claim.resource is resource for claim in self.claims.values())

    @cached_property
    def _mentions(self) -> dict[str, list[Resource]]:
        found = defaultdict(list)
        for resource in self.state.resources:
            for name in references([resource]) if resource.managed else ():
                found[name].append(resource)
        return found

    def naming_it(self, resource: Resource) -> list[Resource]:
        """The other resources that hold its id or ARN."""
        found = (each for name in sorted(identifiers([resource])) for each in self._mentions.get(name, ()))
        return [each for each in dict.fromkeys(found) if each is not resource]

    def children(self, type_: str) -> list[Resource]:
        """The resources of a type that name this cluster."""
        named = [r for r in self.state.of(type_) if r.text("cluster_name") == self.name]
        return [resource for resource in named if self.is_near(resource)]

    def has_entry(self, role_arn: str) -> bool:
        """Whether a role of nodes has an access entry. In API mode it must, even if the state does not."""
        listed = (entry.text("principal_arn") for entry in self.children("aws_eks_access_entry"))
        return self.auth_mode == "API" or (self.auth_mode != "CONFIG_MAP" and role_arn in listed)

    def is_near(self, resource: Resource) -> bool:
        """Whether nothing puts it in another region or account, where a cluster may have the same name."""
        arns = (resource.text(key) for key in ("arn", "access_entry_arn", "association_arn"))
        if arn := next(filter(None, arns), None):
            return arn.split(":")[3:5] == [self.region, self.account]
        return resource.text("region") in (None, self.region)

    def own_tags(self, tags: Mapping[str, str]) -> dict[str, str]:
        return {key: value for key, value in tags.items() if self.tags.get(key) != value}


def naming(resource: Resource, key: str = "name") -> Tree:
    """The prefix of a generated name, which lets the resource be replaced later; or else the exact name."""
    name, prefix = resource.required(key), resource.text(f"{key}_prefix")
    return {"name_prefix": prefix} if prefix and generated_from(name, prefix) else {"name": name}


def timeouts(resource: Resource) -> Tree:
    return {step: text for step, text in resource.mapping("timeouts").items() if text}


def choose_cluster(state: State, wanted: str | None) -> Resource:
    clusters = state.of("aws_eks_cluster")
    if not clusters:
        raise InputError(f"{state.source}: has no `aws_eks_cluster` resource. Give the state that holds it.")
    chosen = [c for c in clusters if wanted in (None, c.text("name"), c.text("arn"), c.address)]
    if len(chosen) == 1:
        return chosen[0]
    trouble = f"has {len(chosen)} clusters" if chosen else f"has no cluster {wanted!r}"
    lines = [f"  {c.text('name')}  {c.text('arn')}  {c.address}" for c in chosen or clusters]
    raise InputError(
        "\n".join([f"{state.source}: {trouble}. Which one? Give `--cluster` a name, ARN or address:", *lines])
    )
