"""Which Ingresses and Services ask a controller for a load balancer, and for what kind."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers.objects import Objects, annotations_of, is_leaving, name_of

_ALB = "alb.ingress.kubernetes.io/"
_NLB = "service.beta.kubernetes.io/aws-load-balancer-"


@dataclass(frozen=True)
class Dialect:
    """The names in which the controller's chart and Auto Mode differ."""

    ingress_controller: str
    service_class: str
    params_version: str
    domain: str
    cluster_tag: str


CHART = Dialect(
    "ingress.k8s.aws/alb", "service.k8s.aws/nlb", "elbv2.k8s.aws/v1beta1", "k8s.aws", "elbv2.k8s.aws/cluster"
)
AUTO_MODE = Dialect(
    "eks.amazonaws.com/alb",
    "eks.amazonaws.com/nlb",
    "eks.amazonaws.com/v1",
    "eks.amazonaws.com",
    "eks:eks-cluster-name",
)


@dataclass
class Exposure:
    """One balancer, and the objects that share it."""

    kind: str
    """ingress or service."""
    stack: str
    finalizer: str
    scheme: str
    subnets: list[str]
    """Ids or names. With none, they are discovered."""
    backends: set[str] = field(default_factory=set)
    members: list[Json] = field(default_factory=list)


def of_ingresses(dialect: Dialect, ingresses: list[Json], objects: Objects) -> list[Exposure]:
    if not ingresses:
        return []
    classes = objects.by_name("networking.k8s.io/v1", "IngressClass")
    all_params = objects.by_name(dialect.params_version, "IngressClassParams")
    found: dict[str, Exposure] = {}
    for ingress in ingresses:
        notes, namespace = annotations_of(ingress), ingress["metadata"]["namespace"]
        its_class = classes.get(ingress["spec"].get("ingressClassName"), {}).get("spec", {})
        by_annotation = dialect is CHART and notes.get("kubernetes.io/ingress.class") == "alb"
        if is_leaving(ingress) or not (
            by_annotation or its_class.get("controller") == dialect.ingress_controller
        ):
            continue
        params = all_params.get(its_class.get("parameters", {}).get("name"), {}).get("spec") or {}
        group = params.get("group", {}).get("name") or notes.get(f"{_ALB}group.name")
        stack = group or f"{namespace}/{name_of(ingress)}"
        finalizer = (
            f"group.ingress.{dialect.domain}/{group}" if group else f"ingress.{dialect.domain}/resources"
        )
        scheme = params.get("scheme") or notes.get(f"{_ALB}scheme", "internal")
        subnets = params.get("subnets", {}).get("ids") or _listed(notes.get(f"{_ALB}subnets", ""))
        exposure = found.setdefault(stack, Exposure("ingress", stack, finalizer, scheme, subnets))
        exposure.members.append(ingress)
        exposure.backends |= {f"{namespace}/{service}" for service in _backends(ingress["spec"])}
    return list(found.values())


def _backends(spec: Json) -> Iterator[str]:
    paths = [path for rule in spec.get("rules", ()) for path in rule.get("http", {}).get("paths", ())]
    for backend in (spec.get("defaultBackend", {}), *(path["backend"] for path in paths)):
        if (service := backend.get("service")) and service["port"].get("name") != "use-annotation":
            yield service["name"]


def class_of(service: Json, auto_mode: bool) -> str:
    """Who is to give it a balancer. Empty for the control plane's own, older controller."""
    if annotations_of(service).get(f"{_NLB}type") in ("external", "nlb-ip"):
        return str(service["spec"].get("loadBalancerClass", CHART.service_class))
    return str(service["spec"].get("loadBalancerClass", AUTO_MODE.service_class if auto_mode else ""))


def of_services(dialect: Dialect, services: list[Json], auto_mode: bool) -> Iterator[Exposure]:
    for service in services:
        wants_one = service["spec"]["type"] == "LoadBalancer" and not is_leaving(service)
        if wants_one and class_of(service, auto_mode) == dialect.service_class:
            notes, stack = annotations_of(service), f"{service['metadata']['namespace']}/{name_of(service)}"
            scheme, subnets = notes.get(f"{_NLB}scheme", "internal"), _listed(notes.get(f"{_NLB}subnets", ""))
            yield Exposure(
                "service", stack, f"service.{dialect.domain}/resources", scheme, subnets, {stack}, [service]
            )


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
