"""The arguments of components, as users give them: read where they can be, and refused where they cannot."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

from pulumi import Output

from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef
from eks_components.components.core.their_cluster import is_theirs
from eks_components.spec.base import Settings
from eks_components.spec.drafts import under
from eks_components.spec.error import SpecError
from eks_components.spec.outputs import spec_error

S = TypeVar("S", bound=Settings)


class HasRef(Protocol):
    """A `Platform` or a `Cluster`."""

    @property
    def ref(self) -> ClusterRef: ...


ClusterLike = ClusterRef | HasRef
Dict = Mapping[str, Any]  # A spec, as a file would have it.


def ref_of(name: str, cluster: ClusterLike) -> ClusterRef:
    """`name` is the component's that was given `cluster`."""
    ref = cluster if isinstance(cluster, Output) else getattr(cluster, "ref", cluster)  # An Output has any.
    if not isinstance(ref, ClusterRef):
        if isinstance(cluster, Mapping | Output):
            fix = "If another stack exported it, pass `ClusterRef.from_export(it)`."
        elif is_theirs(cluster):
            fix = "Pass `ClusterRef.from_pulumi_eks(it, auth_mode=...)`."
        else:
            fix = "The cluster comes right after the name."
        refuse(
            name, f"its cluster must be a Platform, a Cluster or a ClusterRef, not {_kind(cluster)}. {fix}"
        )
    return ref


def spec_of(name: str, model: type[S], spec: S | Dict | None) -> S:
    """`spec` as a `model`. Its mistakes are reported under `name`."""
    if isinstance(spec, model):
        return spec
    expect_spec(name, model, spec)
    try:
        return model.model_validate(dict(spec or {}))
    except SpecError as error:
        problems = error.problems
    raise spec_error(under((name,), problems))


def expect_spec(name: str, model: type[Settings], spec: object) -> None:
    if spec is not None and not isinstance(spec, model | Mapping):
        refuse(name, f"its spec must be a dict or {_named(model)}, not {_kind(spec)}.")


def expect(name: str, argument: str, value: object, kind: type) -> None:
    """Refuse a `value` that is given and is not a `kind`."""
    if value is not None and not isinstance(value, kind):
        refuse(name, f"`{argument}` must be {_named(kind)}, not {_kind(value)}.")


def expect_one_of(name: str, argument: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        shown = repr(value) if isinstance(value, str) else _kind(value)
        refuse(name, f"`{argument}` is {shown}. Use one of {', '.join(choices)}.")


def _kind(value: object) -> str:
    return "None" if value is None else _named(type(value))


def _named(kind: type) -> str:
    ours = kind.__module__.partition(".")[0] in ("builtins", "collections", "eks_components", "pulumi")
    name = (
        kind.__name__ if ours else f"{kind.__module__.rpartition('.')[0] or kind.__module__}.{kind.__name__}"
    )
    return f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"
