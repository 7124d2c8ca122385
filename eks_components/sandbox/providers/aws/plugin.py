"""The `aws` plugin."""

from dataclasses import replace

from eks_components.sandbox.providers.aws import naming, settings, tags
from eks_components.sandbox.providers.aws.catalog import Catalog
from eks_components.sandbox.providers.aws.convert import to_config, to_pulumi
from eks_components.sandbox.providers.aws.delete_cluster import delete_cluster
from eks_components.sandbox.providers.aws.importing import imported
from eks_components.sandbox.providers.aws.pool import Lease, Pool
from eks_components.sandbox.providers.aws.resource import META, Instance, Resource
from eks_components.sandbox.providers.drift import refreshed
from eks_components.sandbox.providers.plugin import (
    Diff,
    Engine,
    Options,
    PartialFailure,
    Plugin,
    ProviderError,
    State,
    Urn,
    changed_settings,
)
from eks_components.sandbox.providers.values import Properties


class AwsPlugin(Plugin):
    def __init__(self, package: str, engine: Engine, catalog: Catalog, pool: Pool) -> None:
        super().__init__(package, engine)
        self._catalog = catalog
        self._pool = pool
        self._lease: Lease | None = None

    def check_config(self, config: Properties) -> Properties:
        settings.provider_config(self._catalog.provider(), config, self._pool.endpoint)
        # Recorded in state, so that a run in another region is seen as one.
        region = self.engine.env.get("AWS_REGION") or self.engine.env.get("AWS_DEFAULT_REGION")
        return {"region": region, **config} if region else config

    def diff_config(self, old: Properties, new: Properties) -> Diff:
        # A region that only one of the two states may be the one that a profile gave.
        return changed_settings(old, new, {"region"} if "region" in old and "region" in new else set())

    def configure(self, config: Properties) -> None:
        endpoint = self._pool.endpoint
        self._lease = self._pool.acquire(
            settings.provider_config(self._catalog.provider(), config, endpoint),
            settings.provider_env(self.engine.env, endpoint),
        )

    def close(self) -> None:
        if self._lease:
            self._pool.release(self._lease)

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        resource = self._resource(urn.token)
        inputs = naming.with_name(resource.shape, urn.name, old, new, seed)
        resource.validate(to_config(resource.type, inputs))
        return tags.with_tags_all(resource.shape, inputs)

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        resource = self._resource(urn.token)
        changes = resource.plan(resource.instance(state.id, state.outputs), inputs, options).changes
        replaces = any(change.replaces for change in changes)
        return Diff(changes, replaces and naming.deletes_first(resource.shape, inputs))

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        resource = self._resource(urn.token)
        plan = resource.plan(Instance(), inputs, options)
        if options.preview:
            return State("", resource.outputs(plan.planned), inputs)
        named = replace(plan.planned, value=naming.with_random_suffix(resource.shape, plan.planned.value))
        created, error = resource.apply(replace(plan, planned=named))
        if created.value is None:
            raise ProviderError(error or f"the provider returned no state for the new {urn.token}")
        return _result(State(resource.identify(created), resource.outputs(created), inputs), error)

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        resource = self._resource(urn.token)
        plan = resource.plan(resource.instance(state.id, state.outputs), inputs, options)
        if not plan.changes:  # The engine also updates a half-created resource whose inputs are unchanged.
            return State(state.id, resource.outputs(plan.prior), inputs)
        if options.preview:
            return State(state.id, resource.outputs(plan.planned), inputs)
        if any(change.replaces for change in plan.changes):
            raise ProviderError(f"the update of {urn.name} turned out to need a replacement. Run it again.")
        updated, error = resource.apply(plan)
        if updated.value is None:
            raise ProviderError(error or f"{urn.name} no longer exists. Refresh the stack.")
        return _result(State(state.id, resource.outputs(updated), inputs), error)

    def read(self, urn: Urn, state: State) -> State | None:
        resource = self._resource(urn.token)
        if META not in state.outputs:  # An import or a `.get()`: the engine has only an id.
            found = resource.import_(state.id)
            if found.value is None:
                return None
            inputs = imported(resource.type, found.value, resource.refused)
            return State(found.value.get("id") or state.id, resource.outputs(found), inputs)
        prior = resource.instance(state.id, state.outputs)
        found = resource.refresh(prior)
        if found.value is None:
            return None
        before, after = (to_pulumi(resource.type, instance.value) for instance in (prior, found))
        return State(state.id, resource.outputs(found), refreshed(state.inputs, before, after, ordered=False))

    def delete(self, urn: Urn, state: State, options: Options) -> None:
        resource = self._resource(urn.token)
        prior = resource.instance(state.id, state.outputs)
        if resource.shape.terraform_name == "aws_eks_cluster":
            assert self._lease
            delete_cluster(state.id, prior.value["region"], self._lease, self.engine, options.timeout)
        else:
            resource.destroy(prior, options.timeout)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        source = self._resource(token)
        found = source.read_data(to_config(source.type, arguments))
        result: Properties = to_pulumi(source.type, found, secrets=True)
        return result

    def _resource(self, token: str) -> Resource:
        if self._lease is None:
            raise ProviderError("the provider is not configured")
        return Resource(self._catalog.shape(token), self._pool.process(self._lease), self.engine)


def _result(state: State, error: str) -> State:
    if error:
        raise PartialFailure(error, state)
    return state
