"""The wait for what a controller made to go, while the controller, its role and its nodes still live.

It deletes nothing. What is on its way out is waited for, and what nobody has deleted is named.

Stacks store the import path of the provider class: never move or rename it.
"""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from pulumi import Input, ResourceOptions, dynamic

from eks_components.components.actions.api_server import ApiServer, Unreachable
from eks_components.components.actions.aws_cli import AwsCli, AwsFailure
from eks_components.components.actions.drain.clock import Clock
from eks_components.components.actions.failure import Stopped, plainly
from eks_components.components.actions.remains import JOBS, Remnant, Scene

Props = dict[str, Any]

# What the same update deletes, or the removal of its owner does, may not be marked yet.
GRACE = "10s"
_IN_AWS = "5m"  # The interfaces of a deleted balancer take a few minutes to go.
_AWS_SECONDS = 600.0
_MOST_NAMED = 20


def clean_up(props: Props) -> None:
    job, reach, in_aws = JOBS[props["job"]], props["reach"], _IN_AWS
    if refusal := reach.get("refusal"):
        raise Stopped(refusal)
    scene = Scene(props["cluster"], props.get("subject", ""), props["vpc_id"], reach["login"]["region"])
    heading = job.heading.format(subject=scene.subject)
    try:
        api = ApiServer(reach["kubeconfig"])
        _until_gone(lambda: job.in_cluster(api, scene), props["timeout"], heading)
        for notice in job.notices(api, scene):
            _warn(notice)
    except Unreachable as error:
        if scene.cluster in AwsCli(reach["login"], _AWS_SECONDS)("eks", "list-clusters")["clusters"]:
            fix = "Run this from a machine that reaches the cluster."
            raise Stopped(f"{heading} That cannot be checked, as {error}. {fix}") from None
        in_aws = "0s"  # The cluster is gone, so nothing will remove what it left.
    if find := job.in_aws:
        try:
            aws = AwsCli(reach["login"], _AWS_SECONDS)
            _until_gone(lambda: find(aws, scene), in_aws, heading)
        except AwsFailure as failure:  # The cluster has said that all is gone. This was only to be sure.
            _warn(f"AWS could not be asked whether the controller left anything behind ({failure}).")


def _until_gone(find: Callable[[], Iterable[Remnant]], timeout: str, heading: str) -> None:
    clock = Clock()
    while left := list(find()):
        clock.see(left)
        staying, is_late = [each for each in left if not each.going], clock.is_past(timeout)
        if staying and (is_late or clock.is_past(GRACE)):
            raise Stopped(_report(f"{heading} Remove these, and run this again:", staying))
        if is_late:
            raise Stopped(
                _report(f"{heading} After {clock.elapsed:.0f} seconds these are still there:", left)
            )
        clock.pause()


def _report(heading: str, remnants: list[Remnant]) -> str:
    lines = list(dict.fromkeys(f"  {each.what}: {each.remedy}" for each in remnants))
    more = [f"  and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
    return "\n".join([heading, *lines[:_MOST_NAMED], *more])


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr, flush=True)


class CleanupProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("cleanup", dict(props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(dict(_news))

    def delete(self, _id: str, _props: Props) -> None:
        with plainly():
            clean_up(_props)


class Cleanup(dynamic.Resource, module="eks-components", name="Cleanup"):
    """Acts only when it is deleted. `job` is a key of `JOBS`, and `subject` a pool or a driver."""

    def __init__(
        self,
        name: str,
        *,
        job: str,
        subject: str,
        timeout: str,
        cluster: Input[str],
        vpc_id: Input[str],
        reach: Input[Props],
        opts: ResourceOptions,
    ) -> None:
        props = {
            "job": job,
            "subject": subject,
            "timeout": timeout,
            "cluster": cluster,
            "vpc_id": vpc_id,
            "reach": reach,
        }
        super().__init__(CleanupProvider(), name, props, opts)
