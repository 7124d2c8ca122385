"""An eksctl ClusterConfig or an aws-auth ConfigMap as a spec, or as a section of one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eks_components.adopt.access_entries import entries_for
from eks_components.adopt.aws_auth import read_mappings
from eks_components.adopt.draft import Tree, to_yaml
from eks_components.adopt.eksctl import convert_cluster
from eks_components.adopt.fields import Fields, Report, Sourced
from eks_components.adopt.source import parse_yaml, read_file
from eks_components.errors import InputError, KeyPath, Problem
from eks_components.spec.document import MAX_BYTES
from eks_components.spec.error import SpecError
from eks_components.spec.reader import parse_spec

_EKSCTL_API = "eksctl.io/v1alpha5"
# What a section needs around it to be checked as a spec.
_ANY_CLUSTER = {"name": "any", "version": "1.35", "auth_mode": "API_AND_CONFIG_MAP"}


@dataclass(frozen=True)
class Conversion:
    spec: Tree
    notes: list[Problem]  # Each field that has no effect, and what to do next.

    @property
    def text(self) -> str:
        return to_yaml(self.spec)


def convert(path: Path, *, access_entries: bool = False) -> Conversion:
    """Raises `InputError` if the file is not sound, or asks for what a spec cannot hold."""
    node = parse_yaml(read_file(path, MAX_BYTES), str(path))
    report = Report(str(path), node.line_of)
    root = Fields(node.value if isinstance(node.value, dict) else None, (), report)
    kind, api = root.raw("kind"), root.raw("apiVersion")
    if kind == "ClusterConfig" and api == _EKSCTL_API:
        spec, context = convert_cluster(root, access_entries=access_entries), {}
    elif kind == "ConfigMap":
        spec, context = _convert_config_map(root, access_entries), _ANY_CLUSTER
    else:
        raise InputError(f"{path}: {_what_it_is_not(root, kind, api)}")
    report.finish(root)
    if not report.mistakes:
        _check(context | spec, report)
    if report.mistakes:
        raise SpecError(sorted(dict.fromkeys(report.mistakes), key=lambda mistake: mistake.line or 0))
    return Conversion(spec, report.notes)


def _what_it_is_not(root: Fields, kind: object, api: object) -> str:
    if "terraform_version" in root:
        return "is Terraform's. Use `eks-components adopt` for it."
    if kind == "ClusterConfig":
        return f"apiVersion: {api!r} is not known. Write {_EKSCTL_API}."
    found = f"has the kind {kind!r}" if isinstance(kind, str) else "has no `kind`"
    return f"{found}. Give an eksctl ClusterConfig, or the aws-auth ConfigMap."


def _convert_config_map(root: Fields, access_entries: bool) -> Tree:
    metadata = root.document("metadata")  # All but the name is Kubernetes' own bookkeeping.
    name, namespace = metadata.get("name"), metadata.get("namespace", "kube-system")
    if (name, namespace) != ("aws-auth", "kube-system"):
        root.refuse(
            "metadata", f"names {namespace}/{name}, but EKS reads only kube-system/aws-auth. Give that."
        )
    root.no_effect("immutable", "it says nothing of who has access.")
    if "data" not in root:
        root.refuse("data", "is missing, so there is nothing to convert. Is the file complete?")
    mappings = read_mappings(root.section("data"))
    if access_entries:
        return {"access_entries": entries_for(mappings, root.report)}
    return {"aws_auth": mappings.settings()}


def _check(spec: Tree, report: Report) -> None:
    """Check the result as any spec, and report each mistake at the field that it came from."""
    try:
        parse_spec(to_yaml(spec))
    except SpecError as error:
        for problem in error.problems:
            report.mistake(
                _origin(spec, problem.path, report), f"as `{problem.key}` of the spec: {problem.message}"
            )


def _origin(spec: Tree, path: KeyPath, report: Report) -> KeyPath:
    value: Any = spec
    for part in path:
        try:
            value = value[part]
        except (LookupError, TypeError):
            value = None
    return value.path if isinstance(value, Sourced) else report.origins.get(path[:2], ())
