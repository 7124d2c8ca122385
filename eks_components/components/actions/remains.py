"""What each controller still has on its hands, in the cluster and in AWS. Stacks store the keys of `JOBS`."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from eks_components.components.actions.api_server import ApiServer, Object
from eks_components.components.actions.aws_cli import AwsCli

_POOL = "karpenter.sh/nodepool"
_BALANCER_TAG = "elbv2.k8s.aws/cluster"
_TAGS_AT_ONCE = 20
_INGRESSES = "/apis/networking.k8s.io/v1/ingresses"
# The kinds for which the load balancer controller makes something, and how its finalizers on them start.
_BALANCED = {
    "Ingress": (_INGRESSES, ("ingress.k8s.aws/", "group.ingress.k8s.aws/")),
    "Service": ("/api/v1/services", ("service.k8s.aws/",)),
    "Gateway": ("/apis/gateway.networking.k8s.io/v1/gateways", ("gateway.k8s.aws/",)),
    "TargetGroupBinding": ("/apis/elbv2.k8s.aws/v1beta1/targetgroupbindings", ("elbv2.k8s.aws/",)),
}


class Remnant(NamedTuple):
    what: str
    remedy: str
    going: bool  # Someone has deleted it, or the controller is about to.


class Scene(NamedTuple):
    cluster: str
    subject: str
    vpc_id: str
    region: str

    def aws(self, *words: str) -> str:
        return shlex.join(["aws", *words, "--region", self.region])


def _kubectl(verb: str, kind: str, metadata: Object, *more: str) -> str:
    where = ["-n", metadata["namespace"]] if metadata.get("namespace") else []
    return shlex.join(["kubectl", verb, kind.lower(), metadata["name"], *where, *more])


def _named(kind: str, metadata: Object) -> str:
    return f"{kind} {'/'.join(filter(None, (metadata.get('namespace'), metadata['name'])))}"


def _object(kind: str, metadata: Object, *, going: bool = False) -> Remnant:
    if going or "deletionTimestamp" in metadata:
        why = _kubectl("describe", kind, metadata)
        return Remnant(_named(kind, metadata), f"it is on its way out. To see what holds it: {why}", True)
    return Remnant(_named(kind, metadata), _kubectl("delete", kind, metadata), False)


def _balanced_objects(api: ApiServer, _: Scene) -> Iterator[Remnant]:
    for kind, (path, finalizers) in _BALANCED.items():
        for metadata in (item["metadata"] for item in api.items(path)):
            if any(finalizer.startswith(finalizers) for finalizer in metadata.get("finalizers", ())):
                # The controller makes bindings for its own target groups, and removes them with those.
                its_own = kind == "TargetGroupBinding" and any(
                    ".k8s.aws" in key and "/stack" in key for key in metadata.get("labels", ())
                )
                yield _object(kind, metadata, going=its_own)


def _ingresses_of_a_class(api: ApiServer, scene: Scene) -> Iterator[Remnant]:
    for ingress in api.items(_INGRESSES):
        if ingress["spec"].get("ingressClassName") == scene.subject:
            yield _object("Ingress", ingress["metadata"])


def _balancers(aws: AwsCli, scene: Scene) -> Iterator[Remnant]:
    for kind, listing, noun in (
        ("LoadBalancer", "load-balancer", "balancer"),
        ("TargetGroup", "target-group", "target group"),
    ):
        everything = aws("elbv2", f"describe-{listing}s")[f"{kind}s"]
        names = {
            each[f"{kind}Arn"]: each[f"{kind}Name"]
            for each in everything
            if each.get("VpcId") == scene.vpc_id
        }
        arns = list(names)
        for start in range(0, len(arns), _TAGS_AT_ONCE):
            answer = aws("elbv2", "describe-tags", "--resource-arns", *arns[start : start + _TAGS_AT_ONCE])
            for tagged in answer["TagDescriptions"]:
                if {"Key": _BALANCER_TAG, "Value": scene.cluster} in tagged.get("Tags", ()):
                    arn = tagged["ResourceArn"]
                    remedy = scene.aws("elbv2", f"delete-{listing}", f"--{listing}-arn", arn)
                    # A finalizer is lifted after these are deleted, so one that is left has no owner.
                    yield Remnant(f"The {noun} {names[arn]}", remedy, False)
    filters = (f"Name=vpc-id,Values={scene.vpc_id}", f"Name=tag:{_BALANCER_TAG},Values={scene.cluster}")
    for group in aws("ec2", "describe-security-groups", "--filters", *filters)["SecurityGroups"]:
        remedy = scene.aws("ec2", "delete-security-group", "--group-id", group["GroupId"])
        # The group that all balancers share goes after the last one's interfaces.
        yield Remnant(f"The security group {group['GroupName']}", remedy, True)


def _nodes_of_a_pool(api: ApiServer, scene: Scene) -> Iterator[Remnant]:
    pool = api.get(f"/apis/karpenter.sh/v1/nodepools/{scene.subject}")
    if pool and "deletionTimestamp" not in pool["metadata"]:
        return  # Pulumi deletes the pool first, so this is a pool that stays.
    of_the_pool = f"{_POOL}={scene.subject}"
    nodes = {node["metadata"]["name"] for node in api.items("/api/v1/nodes", labelSelector=of_the_pool)}
    if nodes:
        yield from _holds_on(api, nodes)
    yield from (_object("Node", {"name": name}, going=True) for name in sorted(nodes))
    for claim in api.items("/apis/karpenter.sh/v1/nodeclaims", labelSelector=of_the_pool):
        if claim.get("status", {}).get("nodeName") not in nodes:
            yield _object("NodeClaim", claim["metadata"], going=True)


def _holds_on(api: ApiServer, nodes: set[str]) -> Iterator[Remnant]:
    """What keeps pods on these nodes. It may give way, so it is waited for."""
    for budget in api.items("/apis/policy/v1/poddisruptionbudgets"):
        metadata, selector = budget["metadata"], budget["spec"].get("selector")
        if selector is None or budget.get("status", {}).get("disruptionsAllowed"):
            continue
        pods = api.items(f"/api/v1/namespaces/{metadata['namespace']}/pods", labelSelector=_as_text(selector))
        if any(pod["spec"].get("nodeName") in nodes for pod in pods):
            what = f"{_named('PodDisruptionBudget', metadata)} lets no pod leave"
            yield Remnant(what, _kubectl("delete", "pdb", metadata), True)
    for pod in api.items("/api/v1/pods", fieldSelector="status.phase=Running"):
        metadata, annotation = pod["metadata"], "karpenter.sh/do-not-disrupt"
        if pod["spec"].get("nodeName") in nodes and annotation in metadata.get("annotations", ()):
            what = f"{_named('Pod', metadata)} asks not to be disrupted"
            yield Remnant(what, _kubectl("annotate", "pod", metadata, f"{annotation}-"), True)


def _as_text(selector: Object) -> str:
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    wishes = [
        forms[wish["operator"]].format(wish["key"], ",".join(wish.get("values", ())))
        for wish in selector.get("matchExpressions", ())
    ]
    return ",".join([*(f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()), *wishes])


def _karpenters_objects(api: ApiServer, _: Scene) -> Iterator[Remnant]:
    """Auto Mode has pools and claims of the same kinds, with a class of another."""

    def is_its_own(spec: Object) -> bool:
        return bool(spec["nodeClassRef"]["group"] == "karpenter.k8s.aws")

    for pool in api.items("/apis/karpenter.sh/v1/nodepools"):
        if is_its_own(pool["spec"]["template"]["spec"]):
            yield _object("NodePool", pool["metadata"])
    for claim in api.items("/apis/karpenter.sh/v1/nodeclaims"):
        if is_its_own(claim["spec"]):
            yield _object("NodeClaim", claim["metadata"], going="ownerReferences" in claim["metadata"])
    for node_class in api.items("/apis/karpenter.k8s.aws/v1/ec2nodeclasses"):
        yield _object("EC2NodeClass", node_class["metadata"])


def _karpenters_instances(aws: AwsCli, scene: Scene) -> Iterator[Remnant]:
    filters = (
        f"Name=tag:kubernetes.io/cluster/{scene.cluster},Values=owned",
        "Name=tag-key,Values=karpenter.k8s.aws/ec2nodeclass",
        "Name=instance-state-name,Values=pending,running,shutting-down,stopping,stopped",
    )
    for reservation in aws("ec2", "describe-instances", "--filters", *filters)["Reservations"]:
        for id_ in (instance["InstanceId"] for instance in reservation["Instances"]):
            # Karpenter ends an instance that has no claim by itself, every few minutes.
            yield Remnant(
                f"The instance {id_}", scene.aws("ec2", "terminate-instances", "--instance-ids", id_), True
            )


def _volumes(api: ApiServer, scene: Scene) -> list[Object]:
    everything = api.items("/api/v1/persistentvolumes")
    return [volume for volume in everything if volume["spec"].get("csi", {}).get("driver") == scene.subject]


def _is_being_deleted(volume: Object) -> bool:
    released = volume.get("status", {}).get("phase") == "Released"
    return bool(released and volume["spec"].get("persistentVolumeReclaimPolicy") == "Delete")


def _volumes_in_use(api: ApiServer, scene: Scene) -> Iterator[Remnant]:
    """With no driver a volume is never detached, and its node never finishes its drain."""
    volumes = _volumes(api, scene)
    yield from (
        _object("PersistentVolume", v["metadata"], going=True) for v in volumes if _is_being_deleted(v)
    )
    claims = {(ref["namespace"], ref["name"]) for v in volumes if (ref := v["spec"].get("claimRef"))}
    for pod in api.items("/api/v1/pods") if claims else ():
        metadata = pod["metadata"]
        used = (
            mount["persistentVolumeClaim"]["claimName"]
            if "persistentVolumeClaim" in mount
            else f"{metadata['name']}-{mount['name']}" * ("ephemeral" in mount)
            for mount in pod["spec"].get("volumes", ())
        )
        has_ended = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
        if not has_ended and any((metadata["namespace"], claim) in claims for claim in used):
            yield (
                _object("Pod", metadata) if "deletionTimestamp" in metadata else _object(*_workload(metadata))
            )


def _workload(pod: Object) -> tuple[str, Object]:
    """What would make the pod again."""
    owner = next((each for each in pod.get("ownerReferences", ()) if each.get("controller")), None)
    kind, name = (owner["kind"], owner["name"]) if owner else ("Pod", pod["name"])
    if kind == "ReplicaSet" and (revision := pod.get("labels", {}).get("pod-template-hash")):
        kind, name = "Deployment", name.removesuffix(f"-{revision}")
    return kind, {"namespace": pod["namespace"], "name": name}


def _kept_volumes(api: ApiServer, scene: Scene) -> Iterator[str]:
    for volume in _volumes(api, scene):
        id_, claim = volume["spec"]["csi"]["volumeHandle"], volume["spec"].get("claimRef")
        if id_.startswith("vol-") and not _is_being_deleted(volume):
            whose = f" of {_named('the claim', claim)}" if claim else ""
            remedy = scene.aws("ec2", "delete-volume", "--volume-id", id_)
            yield f"The volume {id_}{whose} keeps its data, and is still billed. To delete it: {remedy}"


def _nothing(_api: ApiServer, _scene: Scene) -> Iterable[Remnant]:
    return ()


class Job(NamedTuple):
    heading: str
    in_cluster: Callable[[ApiServer, Scene], Iterable[Remnant]]
    in_aws: Callable[[AwsCli, Scene], Iterable[Remnant]] | None = None
    notices: Callable[[ApiServer, Scene], Iterable[str]] = lambda _api, _scene: ()


JOBS = {
    "balancers": Job(
        "The load balancer controller stays until its balancers are gone, as nothing else would delete them.",
        _balanced_objects,
        _balancers,
    ),
    "ingress class": Job("The class {subject} stays until its Ingresses are gone.", _ingresses_of_a_class),
    "pool": Job(
        "The nodes of the pool {subject} must go before what starts and ends them.", _nodes_of_a_pool
    ),
    "karpenter": Job(
        "Karpenter stays until its nodes are gone, as nothing else would end them.",
        _karpenters_objects,
        _karpenters_instances,
    ),
    "driver": Job(
        "The driver {subject} stays until no pod has a volume of it.", _volumes_in_use, None, _kept_volumes
    ),
    "built-in driver": Job(
        "Volumes of {subject} that are kept must be named.", _nothing, None, _kept_volumes
    ),
}
