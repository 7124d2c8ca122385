"""What all components share: their type token, their provider, and the options of their children."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from pulumi import (
    ComponentResource,
    CustomTimeouts,
    Inputs,
    ProviderResource,
    Resource,
    ResourceOptions,
    ResourceTransformationArgs,
    ResourceTransformationResult,
)

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.secrecy import hidden, keep_secrets
from eks_components.components.core.watch import Watch
from eks_components.spec import TimeoutsSpec

ANY_AWS_TYPE = "aws:index:Resource"


class Component(ComponentResource):
    """`kind` and the logical names of children are stored in users' stacks. Changing one needs an alias."""

    kind: ClassVar[str]

    def __init__(self, name: str, opts: ResourceOptions | None, lookups: Lookups | None = None) -> None:
        """`lookups` are the cluster's. Its provider is the default, so that a part lands in its region."""
        opts = opts or ResourceOptions()
        if lookups and lookups.provider and not _names_a_provider(opts):
            opts = ResourceOptions.merge(ResourceOptions(providers=[lookups.provider]), opts)
        if not isinstance(opts.parent, Component):  # Last, so that it sees what the others made.
            opts = ResourceOptions.merge(opts, ResourceOptions(transformations=[keep_secrets]))
        outer = opts.parent.watch if isinstance(opts.parent, Component) else None
        self.watch: Watch = outer if outer and outer.is_open else Watch(name)
        self._watches = self.watch is not outer
        opts = ResourceOptions.merge(opts, ResourceOptions(transformations=[self._watched]))
        super().__init__(f"eks-components:index:{self.kind}", name, None, opts)
        self.logical_name = name
        self._callers_edges = ResourceOptions(depends_on=opts.depends_on)
        self._gate: Resource | None = None  # A guard that all children from then on wait for.
        if self._watches:
            self.watch.begin(self, child_of(self))

        provider = self.get_provider(ANY_AWS_TYPE)
        shared = lookups or (opts.parent.lookups if isinstance(opts.parent, Component) else None)
        self.lookups: Lookups = shared if shared and shared.provider is provider else Lookups(provider)

    def _watched(self, args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
        return self.watch(args) if self._watches else None

    @contextmanager
    def _reopened(self, name: str) -> Iterator[None]:
        """For children that come after `register_outputs`. They get a watch of their own, named `name`."""
        self.watch, self._watches = Watch(name), True
        self.watch.begin(self, child_of(self))
        yield
        self.watch.finish(self.lookups)

    def register_outputs(self, outputs: Inputs) -> None:
        """Each component ends with this."""
        if self._watches:
            self.watch.finish(self.lookups)
        super().register_outputs(hidden(outputs))


def child_of(owner: Component, depends_on: Iterable[Resource | None] = (), **options: Any) -> ResourceOptions:
    """Options for a child. Pulumi does not pass a component's `depends_on` down, so this does."""
    edges = [resource for resource in (*depends_on, owner._gate) if resource is not None]
    own = ResourceOptions(parent=owner, depends_on=edges, **options)
    return ResourceOptions.merge(owner._callers_edges, own) if owner._callers_edges.depends_on else own


def _names_a_provider(opts: ResourceOptions) -> bool:
    given = opts.providers or []
    providers: list[ProviderResource | None] = [
        opts.provider,
        opts.parent.get_provider(ANY_AWS_TYPE) if opts.parent else None,
        *(given.values() if isinstance(given, Mapping) else given),
    ]
    return any(provider and provider.package == "aws" for provider in providers)


def overwriting(owner: Component, *, in_same_place: bool = True) -> ResourceOptions:
    """Options for a child whose create overwrites what is there, such as a tag.

    If it were replaced in the usual order, deleting the old one would take the new one away.
    """
    return child_of(owner, delete_before_replace=in_same_place)


def timeouts(spec: TimeoutsSpec) -> CustomTimeouts | None:
    given = spec.model_dump(exclude_none=True)
    return CustomTimeouts(**given) if given else None
