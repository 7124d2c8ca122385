"""Makes each resource of a state again, through the sandbox's providers.

It uses nothing of the library, so the cloud that it builds is the one that the stack's own release built.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.facts import tokens
from eks_components.rehearsal.exported import reference_to
from eks_components.rehearsal.restore import live
from eks_components.rehearsal.restore.ids import Ids
from eks_components.rehearsal.restore.records import STAND_IN, Record, texts
from eks_components.rehearsal.restore.start import Start
from eks_components.sandbox import Sandbox, kubeconfig
from eks_components.sandbox.cloud.client import Cluster
from eks_components.sandbox.providers.client import Provider, provider
from eks_components.sandbox.providers.plugin import InvalidInputs, PartialFailure, ProviderError, State
from eks_components.sandbox.providers.restored import put
from eks_components.sandbox.providers.values import Properties, lookup

REBUILT = ("aws", "kubernetes")

_SECONDS = 180  # For one resource. The provider would retry some calls for an hour.
_MOST_AT_ONCE = 256
_MOST_VERSIONS = 10_000  # EC2's limit for a launch template.
_NAMESPACE = "kubernetes:core/v1:Namespace"
_AWS_SETTINGS = ("defaultTags", "ignoreTags")


class Builder:
    """Leaves each record as the new state should have it. `cwd` is where charts' paths start."""

    def __init__(self, sandbox: Sandbox, start: Start, cwd: Path, progress: Callable[[str], object]) -> None:
        self._sandbox, self._start, self._cwd, self._progress = sandbox, start, cwd, progress
        self._ids = Ids()
        self._open = ExitStack()
        self._providers: dict[str, Provider] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._admins: dict[str, str] = {}  # Kubeconfigs, by endpoint.
        self._built: set[Record] = set()
        self._clusters = {str(each.outputs.get("endpoint")): each for each in start.of_type(tokens.CLUSTER)}
        self._by_reference = {reference_to(each.fields): each for each in start.records}

    def close(self) -> None:
        self._open.close()

    def build(self, records: Sequence[Record]) -> None:
        """A state lists a resource after those that it depends on, so no worker waits for a later one."""
        done: dict[str, Future[None]] = {}
        pool = ThreadPoolExecutor(_MOST_AT_ONCE)
        try:
            futures = []
            for record in records:
                urns = [
                    *record.fields.get("dependencies", ()),
                    record.provider,
                ]
                futures.append(pool.submit(self._build_after, [done[u] for u in urns if u in done], record))
                done[record.urn] = futures[-1]
            for future in futures:
                future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for record in records:  # A program can name another resource with no dependency on it.
            if (
                record.gap.is_whole
                and record.package in REBUILT
                and "Deadline Exceeded" not in record.problem
            ):
                self._build(record)

    def finish(self) -> None:
        """Give the new ids to all that was not rebuilt."""
        for record in self._start.records:
            if record.type == tokens.KUBERNETES_PROVIDER and ("kubeconfig",) in record.unread:
                with suppress(ProviderError):
                    cluster = self._cluster_of(record)
                    config = kubeconfig.document(
                        cluster.name, cluster.endpoint, cluster.certificate_authority
                    )
                    record.inputs["kubeconfig"] = record.outputs["kubeconfig"] = json.dumps(config)
                    record.unread.remove(("kubeconfig",))
        for record in self._start.records:
            record.inputs = self._ids.swap(record.inputs)
            if record not in self._built:
                record.outputs = self._ids.swap(record.outputs)
                record.fields |= {"id": self._ids.swap(record.id)} if record.id else {}

    def _build_after(self, others: list[Future[None]], record: Record) -> None:
        for other in others:
            other.result()
        if record.exists and record not in self._built:
            self._build(record)

    def _build(self, record: Record) -> None:
        record.gap.held, record.gap.is_whole = list(record.secrets["inputs"]), True
        if record.package not in REBUILT:
            return
        self._progress(str(record))
        try:
            made = self._made(record)
        except ProviderError as error:
            record.problem = " ".join(str(error).split())
            if record.type == tokens.CLUSTER:
                raise InputError(
                    f"{self._start.export.name}: the sandbox cannot rebuild {record}: {error}"
                ) from None
            return
        self._ids.learn(record.outputs | {"id": record.id}, made.outputs | {"id": made.id})
        prefixes = {key: record.inputs[key] for key in live.NAME_OF_PREFIX if record.inputs.get(key)}
        record.fields["id"], record.outputs, record.gap.is_whole = made.id, made.outputs | prefixes, False
        self._built.add(record)

    def _made(self, record: Record) -> State:
        plugin = self._provider_for(record)
        self._stand_in_for_user_data(record)
        self._drop_refused(plugin, record)
        *others, last = self._attempts(record)
        for inputs in others:
            with suppress(ProviderError):
                return self._create(plugin, record, inputs)
        made = self._create(plugin, record, last)
        for path in reversed(record.unread if record.package == "kubernetes" and others else ()):
            record.inputs = put(record.inputs, path, None)
        return made

    def _inputs(self, record: Record) -> Properties:
        return live.named(self._ids.swap(record.inputs), record.outputs)

    def _attempts(self, record: Record) -> Iterator[Properties]:
        """The most faithful first."""
        inputs = self._inputs(record)
        if (as_it_was := live.as_it_was(record.type, inputs, record.outputs)) != inputs:
            yield as_it_was
        yield inputs
        if record.package == "kubernetes" and record.unread:  # A secret need not have been text.
            for path in reversed(record.unread):
                inputs = put(inputs, path, None)
            yield inputs

    def _stand_in_for_user_data(self, record: Record) -> None:
        if record.inputs.get("userData") == STAND_IN:  # EKS gives its own only to nodes with its own image.
            cluster = self._start.cluster
            can_join = "imageId" in record.inputs and cluster in self._built
            record.inputs = put(
                record.inputs, ("userData",), live.joining(cluster.outputs) if can_join else None
            )

    def _drop_refused(self, plugin: Provider, record: Record) -> None:
        """The real provider may be newer than the sandbox's, and a secret's stand-in may not suit."""
        inputs = record.inputs
        while record.package == "aws":
            try:
                return plugin.check(record.urn, self._inputs(record))
            except InvalidInputs as error:
                refused = [
                    path for path, _ in error.failures if path and lookup(record.inputs, *path) is not None
                ]
                if not refused:
                    record.inputs, record.gap.dropped = inputs, []
                    raise
            for path in reversed(refused):
                record.inputs = put(record.inputs, path, None)
            record.gap.dropped += [path for path in refused if path not in record.unread]
        return None

    def _create(self, plugin: Provider, record: Record, inputs: Properties) -> State:
        action, ids = live.wished_ids(record.type, record.id, record.outputs)
        with self._locks[action] if action else ExitStack():
            if action:
                self._sandbox.cloud.wish_ids(action, ids)
            try:
                self._make_namespace(plugin, record)
                made, record.problem = plugin.create(record.urn, inputs, _SECONDS), ""
            except PartialFailure as failure:
                made, record.problem = failure.state, " ".join(str(failure).split())
            finally:
                if action:
                    self._sandbox.cloud.wish_ids(action, {})
        return self._with_versions(plugin, record, made) if record.type == tokens.LAUNCH_TEMPLATE else made

    def _make_namespace(self, plugin: Provider, record: Record) -> None:
        """One that something else made."""
        name = lookup(record.inputs, "metadata", "namespace") if record.package == "kubernetes" else None
        if (
            name
            and not name.startswith("kube-")
            and name not in (n.id for n in self._start.of_type(_NAMESPACE))
        ):
            body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
            plugin.create(f"urn:pulumi:stack::project::{_NAMESPACE}::{name}", body)

    def _with_versions(self, plugin: Provider, template: Record, made: State) -> State:
        """Groups name a template's version by its number."""
        latest, default = (template.outputs.get(key) for key in ("latestVersion", "defaultVersion"))
        if not (isinstance(latest, int) and 1 < latest <= _MOST_VERSIONS):
            return made
        with self._locks["boto3"]:
            ec2 = self._sandbox.client("ec2", self._start.region_of(template))
        for _ in range(latest - 1):
            ec2.create_launch_template_version(
                LaunchTemplateId=made.id, SourceVersion="1", LaunchTemplateData={}
            )
        if default in range(2, latest + 1):
            ec2.modify_launch_template(LaunchTemplateId=made.id, DefaultVersion=str(default))
        return plugin.read(template.urn, made)

    def _provider_for(self, record: Record) -> Provider:
        stated = self._start.export.settings_for(self._start.as_exported(record))
        region = self._start.region_of(record) or self._sandbox.region
        settings: dict[str, Any]
        if record.package == "aws":
            settings = {"region": region} | {
                key: stated[key] for key in _AWS_SETTINGS if _is_plain(stated.get(key))
            }
        else:
            cluster = self._cluster_of(self._by_reference.get(record.fields.get("provider", "")))
            settings = {"kubeconfig": self._admins[cluster.endpoint], "namespace": stated.get("namespace")}
            settings |= {"upsertExistingObjects": "true", "enablePatchForce": "true"}
        role = self._start.creator(record) if record.type == tokens.CLUSTER else None
        if role and role == self._sandbox.cloud.role_arn(region=region):
            role = None  # The same session can share its provider process.
        key = json.dumps([record.package, settings, role])
        with self._locks["providers"]:
            if key not in self._providers:
                launcher = self._sandbox.layout.bin / f"pulumi-resource-{record.package}"
                env = self._sandbox.env_for(role, region)
                plugin = self._open.enter_context(
                    provider(self._sandbox.supervisor, launcher, env, self._cwd)
                )
                plugin.configure({name: value for name, value in settings.items() if value is not None})
                self._providers[key] = plugin
            return self._providers[key]

    def _cluster_of(self, plugin: Record | None) -> Cluster:
        """The one that a Kubernetes provider names. If it shows no server, the stack's only one."""
        text = " ".join(texts(plugin.inputs)) if plugin else ""
        named = [cluster for endpoint, cluster in self._clusters.items() if endpoint in text]
        if not named and ("://" in text or len(self._clusters) > 1):
            raise ProviderError("it is in a cluster that is not this stack's")
        wanted = named[0] if named else self._start.cluster
        with self._locks["clusters"]:
            for cluster in self._sandbox.cloud.clusters() if wanted in self._built else ():
                if cluster.endpoint == wanted.outputs["endpoint"]:
                    self._admins.setdefault(cluster.endpoint, Path(cluster.admin_kubeconfig).read_text())
                    return cluster
        raise ProviderError("its cluster does not exist yet")


def _is_plain(setting: Any) -> bool:
    return isinstance(setting, dict) and "ciphertext" not in json.dumps(setting)
