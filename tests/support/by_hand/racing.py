"""A cluster as people write one by hand: nothing makes the node group wait for aws-auth."""

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as kubernetes

from tests.support.by_hand import roles

vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", enable_dns_hostnames=True)
subnets = [
    aws.ec2.Subnet(
        zone,
        vpc_id=vpc.id,
        cidr_block=f"10.0.{n}.0/24",
        availability_zone=f"eu-west-1{zone}",
        map_public_ip_on_launch=True,
    ).id
    for n, zone in enumerate("ab")
]
way_out = aws.ec2.Route(
    "internet",
    route_table_id=vpc.main_route_table_id,
    destination_cidr_block="0.0.0.0/0",
    gateway_id=aws.ec2.InternetGateway("internet", vpc_id=vpc.id).id,
)
cluster_role, cluster_policies = roles.for_cluster()
node_role, node_policies = roles.for_nodes()
cluster = aws.eks.Cluster(
    "cluster",
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": subnets, "endpoint_private_access": True, "endpoint_public_access": False},
    opts=pulumi.ResourceOptions(depends_on=cluster_policies),
)

server = {"server": cluster.endpoint, "certificate-authority-data": cluster.certificate_authority.data}
get_token = {
    "apiVersion": "client.authentication.k8s.io/v1beta1",
    "command": "aws",
    "args": ["eks", "get-token", "--cluster-name", cluster.name],
}
kubeconfig = {
    "clusters": [{"name": "eks", "cluster": server}],
    "users": [{"name": "eks", "user": {"exec": get_token}}],
    "contexts": [{"name": "eks", "context": {"cluster": "eks", "user": "eks"}}],
    "current-context": "eks",
}
row = {
    "rolearn": node_role.arn,
    "username": "system:node:{{EC2PrivateDNSName}}",
    "groups": ["system:bootstrappers", "system:nodes"],
}
kubernetes.core.v1.ConfigMap(
    "aws-auth",
    metadata={"name": "aws-auth", "namespace": "kube-system"},
    data={"mapRoles": pulumi.Output.json_dumps([row])},
    opts=pulumi.ResourceOptions(
        provider=kubernetes.Provider("eks", kubeconfig=pulumi.Output.json_dumps(kubeconfig))
    ),
)
aws.eks.NodeGroup(
    "nodes",
    cluster_name=cluster.name,
    node_role_arn=node_role.arn,
    subnet_ids=subnets,
    scaling_config={"min_size": 1, "desired_size": 1, "max_size": 1},
    opts=pulumi.ResourceOptions(depends_on=[way_out, *node_policies]),
)
