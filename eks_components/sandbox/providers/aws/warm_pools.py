"""A managed group's `warmPoolConfig`, which is newer than the sandbox's provider, so the adapter sends it.

As pulumi-aws documents it: the block turns the pool on, and leaving it out removes the pool. It follows the
group's own create or update, in a call of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from eks_components.facts.tokens import NODE_GROUP
from eks_components.sandbox.providers.aws.eks_client import eks_client
from eks_components.sandbox.providers.aws.plugin import AwsPlugin
from eks_components.sandbox.providers.aws.resource import META
from eks_components.sandbox.providers.drift import refreshed
from eks_components.sandbox.providers.plugin import (
    Change,
    Diff,
    Options,
    PartialFailure,
    ProviderError,
    State,
    Urn,
)
from eks_components.sandbox.providers.values import UNKNOWN, Properties

_KEY = "warmPoolConfig"
_DEFAULTS = {"maxGroupPreparedCapacity": -1, "minSize": 0, "poolState": "STOPPED", "reuseOnScaleIn": False}
_POLL_SECONDS = 0.1


class WithWarmPools(AwsPlugin):
    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        return _with(super().check(urn, old, _less(urn, new), seed), _pool(urn, new))

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        found = super().diff(urn, state, _less(urn, inputs), options)
        had, wanted = _pool(urn, state.outputs), _wanted(urn, state.outputs, inputs, options)
        changes = [] if had == wanted else [Change.between((_KEY,), had, wanted)]
        return replace(found, changes=[*found.changes, *changes])

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        made = replace(super().create(urn, _less(urn, inputs), options), inputs=inputs)
        return self._set(made, None, _wanted(urn, {}, inputs, Options()), options)

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        had = _pool(urn, state.outputs)
        with _still_having(had):
            updated = replace(super().update(urn, state, _less(urn, inputs), options), inputs=inputs)
        return self._set(updated, had, _wanted(urn, state.outputs, inputs, options), options)

    def read(self, urn: Urn, state: State) -> State | None:
        found, had, is_import = super().read(urn, state), _pool(urn, state.outputs), META not in state.outputs
        if found is None or urn.token != NODE_GROUP or not (had or is_import):
            return found
        with self._calling(found) as eks:
            live = eks.describe_nodegroup(**_names(found))["nodegroup"].get(_KEY, {})
        pool = _filled(live) if live.get("enabled") else None
        given = pool if is_import else refreshed(state.inputs.get(_KEY), had, pool, ordered=False)
        return State(found.id, _with(found.outputs, pool), _with(_less(urn, found.inputs), given))

    def _set(self, group: State, had: Any, wanted: Any, options: Options) -> State:
        if had != wanted and not options.preview:
            try:
                self._send(group, {"enabled": bool(wanted), **(wanted or {})})
            except ProviderError as error:
                raise PartialFailure(str(error), replace(group, outputs=_with(group.outputs, had))) from None
        return replace(group, outputs=_with(group.outputs, wanted))

    def _send(self, group: State, pool: Properties) -> None:
        cluster, name = _names(group).values()
        with self._calling(group) as eks:
            update = eks.update_nodegroup_config(**_names(group), warmPoolConfig=pool)["update"]
            while update["status"] == "InProgress":
                self.engine.sleep(_POLL_SECONDS)
                answer = eks.describe_update(name=cluster, nodegroupName=name, updateId=update["id"])
                update = answer["update"]
        if update["status"] != "Successful":
            raise ProviderError(f"the warm pool of EKS Node Group ({group.id}): {update.get('errors')}")

    @contextmanager
    def _calling(self, group: State) -> Iterator[Any]:
        assert self._lease
        try:
            yield eks_client(self._lease, group.outputs["region"])
        except (BotoCoreError, ClientError) as error:
            raise ProviderError(f"the warm pool of EKS Node Group ({group.id}): {error}") from None


@contextmanager
def _still_having(pool: Any) -> Iterator[None]:
    try:
        yield
    except PartialFailure as failure:
        failure.state = replace(failure.state, outputs=_with(failure.state.outputs, pool))
        raise


def _names(group: State) -> dict[str, str]:
    return {"clusterName": group.outputs["clusterName"], "nodegroupName": group.outputs["nodeGroupName"]}


def _pool(urn: Urn, properties: Properties) -> Any:
    return properties.get(_KEY) if urn.token == NODE_GROUP else None


def _wanted(urn: Urn, outputs: Properties, inputs: Properties, options: Options) -> Any:
    if (_KEY,) in options.ignore_changes:
        return _pool(urn, outputs)
    given = _pool(urn, inputs)
    return given if given in (None, UNKNOWN) else _filled(given)


def _filled(pool: Properties) -> Properties:
    return {key: usual if pool.get(key) is None else pool[key] for key, usual in _DEFAULTS.items()}


def _less(urn: Urn, properties: Properties) -> Properties:
    return {key: value for key, value in properties.items() if (urn.token, key) != (NODE_GROUP, _KEY)}


def _with(properties: Properties, pool: Any) -> Properties:
    return properties if pool is None else {**properties, _KEY: pool}
