"""The server's side of `client.CloudClient`."""

import json
import time
import traceback
from dataclasses import asdict
from typing import Any

from eks_components.sandbox.cloud import client, survey
from eks_components.sandbox.cloud.app import seed
from eks_components.sandbox.cloud.autoscaling import groups
from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS
from eks_components.sandbox.cloud.autoscaling.recipe import Member
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.faults import KINDS, Fault
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Cloud
from eks_components.sandbox.cloud.controllers.launches import LAUNCHES
from eks_components.sandbox.cloud.eks.model import all_clusters
from eks_components.sandbox.cloud.iam import identity
from eks_components.sandbox.cloud.judge import inventory, surveyor
from eks_components.sandbox.cloud.judge.journal import Journal
from eks_components.sandbox.cloud.judge.timeline import Timeline
from eks_components.sandbox.kube import NodeStatus


class Control:
    def __init__(self, cloud: Cloud, journal: Journal, timeline: Timeline) -> None:
        self._cloud = cloud
        self._journal = journal
        self._timeline = timeline

    def answer(self, operation: str, body: bytes) -> tuple[int, bytes]:
        """Runs the method of that name, and returns a status and JSON."""
        try:
            with self._cloud.lock:
                status, result = 200, getattr(self, operation)(**json.loads(body))
        except (AwsError, client.CloudError) as error:
            status, result = 400, str(error)
        except Exception as error:
            traceback.print_exception(error)
            status, result = 500, f"{operation} failed: {error!r}"
        return status, json.dumps(result, default=asdict).encode()

    def credentials(self, role: str, region: str) -> dict[str, str]:
        principal = identity.principal_for(role, self._cloud.region(region))
        issued = identity.issue(self._cloud, principal, "sandbox")
        return {
            "AWS_ACCESS_KEY_ID": issued["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": issued["SecretAccessKey"],
            "AWS_SESSION_TOKEN": issued["SessionToken"],
        }

    def set_deployer(self, arn: str | None) -> None:
        self._cloud.deployer = arn

    def role_arn(self, role: str, region: str) -> str:
        return identity.principal_for(role, self._cloud.region(region)).arn

    def seed(self, spec: Json, region: str) -> list[str]:
        return seed.seed(self._cloud.region(region), spec)

    def name_zones(self, ids: dict[str, str], region: str) -> None:
        seed.name_zones(self._cloud.region(region), ids)

    def wish_ids(self, action: str, ids: dict[str, str]) -> None:
        self._cloud.wished_ids[action] = ids

    def clusters(self) -> list[client.Cluster]:
        found = []
        for cluster in all_clusters(self._cloud):
            kubeconfig = self._cloud.directory / f"admin-{cluster.region.name}-{cluster.name}.kubeconfig"
            if cluster.phase == "ACTIVE":
                kubeconfig.write_text(json.dumps(cluster.kube.admin_kubeconfig()))
            found.append(
                client.Cluster(
                    name=cluster.name,
                    region=cluster.region.name,
                    arn=cluster.record["arn"],
                    status=cluster.status,
                    version=cluster.version,
                    endpoint=cluster.record["endpoint"],
                    certificate_authority=cluster.record["certificateAuthority"]["data"],
                    admin_kubeconfig=str(kubeconfig),
                )
            )
        return found

    def nodes(self) -> list[client.Node]:
        found = []
        for fleet in FLEETS.everywhere(self._cloud):
            statuses, kind = fleet.statuses(), "managed" if fleet.owner else "self_managed"
            for instance in fleet.instances + [each for each in fleet.warm if each.id in statuses]:
                blocked = NodeStatus(instance.id, "", "", reason=instance.obstacle)
                found.append(_node(instance, statuses.get(instance.id, blocked), fleet.group_name, kind))
        launches = LAUNCHES.everywhere(self._cloud)
        return found + [_node(each.instance, each.status(), each.pool, "pool") for each in launches]

    def settle(self) -> None:
        for cluster in all_clusters(self._cloud):
            if cluster.phase == "ACTIVE":
                self._cloud.settle(cluster.kube)

    def refused_evictions(self) -> list[client.RefusedEviction]:
        return [
            client.RefusedEviction(cluster.name, **asdict(refusal))
            for cluster in all_clusters(self._cloud)
            for refusal in cluster.kube.evictions.refused()
        ]

    def autoscale(self, group: str, desired: int) -> None:
        fleets = FLEETS.everywhere(self._cloud)
        exact = [fleet for fleet in fleets if group in (fleet.name, fleet.group_name)]
        named = exact or [fleet for fleet in fleets if group in fleet.group_name]
        if len(named) != 1:
            names = ", ".join(fleet.group_name for fleet in fleets)
            raise client.CloudError(f"{group!r} names {len(named)} groups, not one. The groups are: {names}")
        groups.change(named[0], {"DesiredCapacity": desired})
        self._cloud.changed(f"the autoscaler's change to {named[0].label}")

    def publish_ami(self) -> None:
        self._cloud.ami_release += 1

    def publish_addon(self, name: str) -> None:
        self._cloud.addon_releases[name] += 1

    def slow_endpoint(self, seconds: float) -> None:
        self._cloud.faults.endpoint_delay = seconds
        for cluster in all_clusters(self._cloud):
            if cluster.phase == "ACTIVE":
                cluster.kube.set_delay(seconds)

    def delay_access(self, seconds: float) -> None:
        self._cloud.faults.access_delay = seconds

    def call_from(self, address: str | None) -> None:
        self._cloud.faults.caller_address = address

    def cut_endpoint(self, cut: bool) -> None:
        self._cloud.faults.endpoint_is_cut = cut

    def add_fault(self, **settings: Any) -> int:
        if settings["kind"] not in KINDS:
            raise client.CloudError(f"A fault is one of {', '.join(KINDS)}, not {settings['kind']!r}")
        self._cloud.faults.all.append(Fault(**settings))
        return len(self._cloud.faults.all) - 1

    def wait_for_hold(self, number: int, timeout: float) -> bool:
        hold = self._cloud.faults.all[number]
        self._cloud.lock.wait_for(lambda: hold.struck or hold.released, timeout)
        return hold.struck

    def release_hold(self, number: int, proceed: bool) -> None:
        self._cloud.faults.release(self._cloud.faults.all[number], proceed)

    def clear_faults(self) -> None:
        for fault in self._cloud.faults.all:
            self._cloud.faults.release(fault, proceed=False)
        self.slow_endpoint(0)
        self.cut_endpoint(False)

    def set_patience(self, seconds: float) -> None:
        self._cloud.patience = seconds

    def out_of_patience(self, waited: float) -> bool:
        return self._cloud.out_of_patience(max(time.monotonic() - waited, self._cloud.kube.active_at))

    def journal(self, since: int) -> list[client.Call]:
        return self._journal.calls[since:]

    def iam_actions(self) -> list[str]:
        return sorted(self._journal.iam_actions)

    def leftovers(self) -> list[str]:
        return inventory.leftovers(self._cloud)

    def survey(self) -> survey.Survey:
        self.settle()
        return surveyor.take(self._cloud)

    def begin_step(self) -> None:
        self._timeline.begin_step()
        for cluster in all_clusters(self._cloud):
            cluster.kube.evictions.forget()

    def violations(self, groups: dict[str, str], destroying: bool) -> list[client.Violation]:
        return self._timeline.violations(groups, destroying)


def _node(instance: Member, status: NodeStatus, group: str, kind: str) -> client.Node:
    return client.Node(
        cluster=instance.recipe.cluster.name if instance.recipe.cluster else "",
        group=group,
        kind=kind,
        instance_id=instance.id,
        instance_type=instance.type,
        image_id=instance.recipe.image["ImageId"],
        version=status.kubelet_version,
        ready=status.ready,
        reason=status.reason,
        os=status.os,
        labels=dict(status.labels),
        taints=[asdict(taint) for taint in status.taints],
        max_pods=status.max_pods,
    )
