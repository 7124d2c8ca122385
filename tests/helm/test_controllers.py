"""The models of Karpenter and the load balancer controller.

They run from stand-ins, or from the real charts if EKS_COMPONENTS_CHARTS names a folder that has them.
"""

import json

import pytest

from tests.cloud.account import PUBLIC_SUBNET, SUBNETS, client, name_of, refused
from tests.helm.site import REMOTE, Site, deployment, eventually, thing

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

POOLS, CLAIMS = "/apis/karpenter.sh/v1/nodepools", "/apis/karpenter.sh/v1/nodeclaims"
CLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
INGRESSES = "/apis/networking.k8s.io/v1/namespaces/default/ingresses"
SERVICES = "/api/v1/namespaces/default/services"
BALANCING = "aws-load-balancer-controller"


def allow(site, role, *actions):
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}
    site.aws.iam.put_role_policy(RoleName=name_of(role), PolicyName="own", PolicyDocument=json.dumps(policy))


def associate(site, account):
    role = site.aws.role("pods.eks", ())
    site.cluster.create_pod_identity_association(
        namespace="kube-system", serviceAccount=account, roleArn=role
    )
    return role


def settled(site):
    site.box.cloud.settle()
    return site


def pool_nodes(site):
    return [node for node in settled(site).cluster.nodes() if node.kind == "pool"]


def warnings(site):
    return "\n".join(
        event["message"] for event in settled(site).get("/api/v1/namespaces/default/events")["items"]
    )


def leftovers(site, *words):
    return [item for item in settled(site).box.cloud.leftovers() if any(word in item for word in words)]


def ready(site, path):
    return settled(site).get(path)["status"].get("readyReplicas", 0)


def node_pool(group, kind, class_name, **limits):
    rules = [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot", "on-demand"]}]
    spec = {"nodeClassRef": {"group": group, "kind": kind, "name": class_name}, "requirements": rules}
    template = {"metadata": {"labels": {"team": "shop"}}, "spec": spec}
    return thing("karpenter.sh/v1", "NodePool", "shop", spec={"template": template, "limits": limits})


def app(name, replicas, cpu="1", **pod):
    containers = [{"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu}}}]
    return deployment(name, replicas, containers=containers, nodeSelector={"team": "shop"}, **pod)


def ingress(name, class_name="alb", **annotations):
    spec = {
        "ingressClassName": class_name,
        "defaultBackend": {"service": {"name": name, "port": {"number": 80}}},
    }
    notes = {f"alb.ingress.kubernetes.io/{key}": value for key, value in annotations.items()}
    return thing("networking.k8s.io/v1", "Ingress", name, notes, spec=spec)


def address(site, path):
    return settled(site).get(path)["status"]["loadBalancer"].get("ingress")


@pytest.fixture(scope="module")
def agent(site):
    site.cluster.create_addon(addonName="eks-pod-identity-agent")


def test_karpenter_makes_replaces_and_ends_nodes_only_while_it_runs_and_may(site, agent):
    role, node_role = associate(site, "karpenter"), site.aws.role()
    values = {"settings": {"clusterName": site.cluster.name}}
    release = site.install(
        chart="karpenter", name="karpenter", namespace="kube-system", values=values, **REMOTE
    )
    spec = {
        "role": name_of(node_role),
        "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": [{"id": id_} for id_ in SUBNETS],
        "securityGroupSelectorTerms": [{"tags": {"aws:eks:cluster-name": site.cluster.name}}],
    }
    node_class = site.make(CLASSES, thing("karpenter.k8s.aws/v1", "EC2NodeClass", "shop", spec=spec))
    pool = site.make(POOLS, node_pool("karpenter.k8s.aws", "EC2NodeClass", "shop", cpu=12))
    web = site.make(DEPLOYMENTS, app("web", 3))
    assert (pool_nodes(site), "not authorized to perform ec2:DescribeSubnets" in warnings(site)) == ([], True)

    allow(site, role, "ec2:*", "iam:*")
    (node,) = pool_nodes(site)  # One for all three, and no more while it cannot join.
    assert (node.ready, node.labels, ready(site, web)) == (False, {}, 0)
    site.cluster.create_access_entry(principalArn=node_role, type="EC2_LINUX")
    (node,) = pool_nodes(site)
    assert (ready(site, web), node.group, node.labels["karpenter.sh/capacity-type"]) == (3, "shop", "spot")
    assert len(leftovers(site, "of node pool shop", f"instance profile {site.cluster.name}_")) == 2

    too_big = site.make(DEPLOYMENTS, app("big", 1, cpu="10"))
    assert (ready(site, too_big), len(pool_nodes(site))) == (0, 1)
    site.delete(too_big)
    apart = {"labelSelector": {"matchLabels": {"app": "zonal"}}, "topologyKey": "topology.kubernetes.io/zone"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    zonal = site.make(DEPLOYMENTS, app("zonal", 4, cpu="10m", affinity=affinity))
    assert (ready(site, zonal), len(pool_nodes(site))) == (3, 3)  # There is no fourth zone.
    site.delete(zonal)
    assert pool_nodes(site) == [node]

    budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    site.make(BUDGETS, thing("policy/v1", "PodDisruptionBudget", "web", spec=budget))
    site.patch(node_class, spec={"amiSelectorTerms": [{"alias": "bottlerocket@latest"}]})
    assert ([each.os for each in pool_nodes(site)], ready(site, web)) == (["bottlerocket"], 3)

    site.scale("karpenter", 0)
    site.delete(pool)
    site.delete(node_class)
    assert len(pool_nodes(site)) == 1
    allow(site, role, "ec2:Describe*", "iam:*")
    site.scale("karpenter", 2)
    site.delete(web)
    assert (len(pool_nodes(site)), "ec2:TerminateInstances" in warnings(site)) == (1, True)
    assert not site.is_gone(node_class)
    allow(site, role, "ec2:*", "iam:*")
    assert leftovers(site, "of node pool", f"instance profile {site.cluster.name}_") == []
    assert (site.get(CLAIMS)["items"], site.is_gone(node_class)) == ([], True)
    site.uninstall(release)


def test_the_load_balancer_controller_acts_only_while_it_runs_and_may(site, agent):
    elb, made = client(site.box.cloud, "elbv2"), ("load balancer", "target group", "(k8s-")
    values = {"clusterName": site.cluster.name}
    release = site.install(chart=BALANCING, name=BALANCING, namespace="kube-system", values=values, **REMOTE)
    role = associate(site, BALANCING)  # Too late for the pods that run, which have their node's role.
    allow(site, role, "ec2:*", "elasticloadbalancing:*")
    shop = site.make(INGRESSES, ingress("shop"))
    assert (address(site, shop), "is not authorized" in warnings(site), role in warnings(site)) == (
        None,
        True,
        False,
    )

    site.scale(BALANCING, 0)
    service = thing("v1", "Service", "tcp", spec={"type": "LoadBalancer", "ports": [{"port": 80}]})
    assert "no endpoints available" in site.create(SERVICES, service)["message"]
    site.cluster.create_addon(addonName="metrics-server")
    (issue,) = site.cluster.describe_addon(addonName="metrics-server")["addon"]["health"]["issues"]
    assert issue["code"] == "AdmissionRequestDenied"
    site.cluster.delete_addon(addonName="metrics-server")

    site.scale(BALANCING, 1)
    tcp, public = (
        site.make(SERVICES, service),
        site.make(INGRESSES, ingress("open", scheme="internet-facing", subnets=PUBLIC_SUBNET)),
    )
    assert (bool(address(site, shop)), bool(address(site, tcp)), address(site, public)) == (True, True, None)
    assert "couldn't auto-discover subnets" in warnings(site)  # It needs two zones.
    balancers = {each["Type"]: each for each in elb.describe_load_balancers()["LoadBalancers"]}
    assert PUBLIC_SUBNET not in str(balancers["application"]["AvailabilityZones"])
    (tags,) = elb.describe_tags(ResourceArns=[balancers["network"]["LoadBalancerArn"]])["TagDescriptions"]
    assert {"Key": "elbv2.k8s.aws/cluster", "Value": site.cluster.name} in tags["Tags"]
    assert len(leftovers(site, *made)) == 7

    allow(site, role, "ec2:*")
    site.delete(tcp)
    site.delete(public)
    assert (settled(site).is_gone(public), site.is_gone(tcp)) == (True, False)
    allow(site, role, "ec2:*", "elasticloadbalancing:*")
    assert (len(leftovers(site, *made)), site.is_gone(tcp)) == (4, True)

    site.uninstall(release)
    settled(site).delete(shop)  # The controller's pods outlive their release by a moment.
    assert (len(leftovers(site, *made)), site.is_gone(shop)) == (4, False)
    (group,) = elb.describe_target_groups()["TargetGroups"]
    with refused("ResourceInUse"):
        elb.delete_target_group(TargetGroupArn=group["TargetGroupArn"])
    elb.delete_load_balancer(LoadBalancerArn=group["LoadBalancerArns"][0])
    elb.delete_target_group(TargetGroupArn=group["TargetGroupArn"])
    for id_ in balancers["application"]["SecurityGroups"]:
        site.aws.ec2.delete_security_group(GroupId=id_)
    assert leftovers(site, *made) == []


def test_cert_managers_objects_need_its_webhook(site):
    site.cluster.create_addon(addonName="cert-manager")
    issuers, issuer = (
        "/apis/cert-manager.io/v1/clusterissuers",
        thing("cert-manager.io/v1", "ClusterIssuer", "ca"),
    )
    settled(site).make(issuers, issuer)
    site.scale("cert-manager", 0, "cert-manager")
    assert "no endpoints available" in eventually(lambda: site.create(issuers, issuer).get("message"))


def test_auto_mode_serves_a_pool_and_an_ingress_and_cleans_up_with_the_cluster(account):
    box, aws = account
    parts = ("Cluster", "Compute", "BlockStorage", "LoadBalancing", "Networking")
    node_role = aws.role(policies=["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"])
    cluster = aws.cluster(
        roleArn=aws.role("eks", [f"AmazonEKS{part}Policy" for part in parts]),
        accessConfig={"authenticationMode": "API"},
        computeConfig={"enabled": True, "nodePools": ["system"], "nodeRoleArn": node_role},
        storageConfig={"blockStorage": {"enabled": True}},
        kubernetesNetworkConfig={"elasticLoadBalancing": {"enabled": True}},
        bootstrapSelfManagedAddons=False,
    )
    site, before = Site(box, cluster), set(box.cloud.leftovers())
    site.make(POOLS, node_pool("eks.amazonaws.com", "NodeClass", "default"))
    assert ready(site, site.make(DEPLOYMENTS, app("web", 2))) == 2
    class_ = thing(
        "networking.k8s.io/v1", "IngressClass", "auto", spec={"controller": "eks.amazonaws.com/alb"}
    )
    site.make("/apis/networking.k8s.io/v1/ingressclasses", class_)
    assert address(site, site.make(INGRESSES, ingress("web", "auto")))
    assert len(set(box.cloud.leftovers()) - before) == 5
    aws.eks.delete_cluster(name=cluster.name)
    assert set(box.cloud.leftovers()) < before
    assert not [item for item in box.cloud.leftovers() if cluster.name in item]
