"""A sound EKS program of raw resources, and the mistakes that can be made in it, one at a time.

This file is also run by the real engine, so it imports nothing from the tests.
"""

import base64
import json

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as kubernetes
from pulumi import Output, ResourceOptions

SUBNETS = ["subnet-0a1b2c3d4e5f60001", "subnet-0a1b2c3d4e5f60002"]
ACCOUNT = "arn:aws:iam::123456789012"


class Program:
    """`changes` maps a resource's name to the arguments that differ, or to None to leave it out.

    An argument may be a function of the program. `after` lists `depends_on` by name.
    """

    def __init__(self, changes=None, extra=None):
        self.changes, self.extra, self.made = changes or {}, extra, {}

    def __getitem__(self, name):
        return self.made[name]

    def add(self, cls, name, /, **arguments):
        if (changes := self.changes.get(name, {})) is None:
            return None
        arguments = {
            key: value(self) if callable(value) else value for key, value in (arguments | changes).items()
        }
        after = [self[other] for other in arguments.pop("after", ()) if other in self.made]
        options = ResourceOptions(depends_on=after, **arguments.pop("options", {}))
        self.made[name] = cls(name, **arguments, opts=options)
        return self[name]

    def __call__(self):
        self.made = {}
        self.control_plane()
        self.access()
        self.compute()
        if self.extra:
            self.extra(self)

    def role(self, name, service, policy):
        statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
        trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        role = self.add(aws.iam.Role, f"{name}-role", name_prefix=name, assume_role_policy=trust)
        arn = f"arn:aws:iam::aws:policy/{policy}"
        self.add(aws.iam.RolePolicyAttachment, f"{name}-policy", role=role.name, policy_arn=arn)

    def control_plane(self):
        self.role("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy")
        self.add(aws.kms.Key, "key")
        self.add(aws.cloudwatch.LogGroup, "logs", name="/aws/eks/shop/cluster")
        self.add(
            aws.eks.Cluster,
            "cluster",
            name="shop",
            version="1.35",
            role_arn=self["cluster-role"].arn,
            vpc_config={
                "subnet_ids": SUBNETS,
                "endpoint_public_access": False,
                "endpoint_private_access": True,
            },
            access_config={"authentication_mode": "API_AND_CONFIG_MAP"},
            encryption_config={"provider": {"key_arn": self["key"].arn}, "resources": ["secrets"]},
            enabled_cluster_log_types=["audit"],
            after=["cluster-policy", "logs"],
        )

    def access(self):
        self.role("managed", "ec2.amazonaws.com", "AmazonEKSWorkerNodePolicy")
        self.role("own", "ec2.amazonaws.com", "AmazonEKSWorkerNodePolicy")
        self.add(
            kubernetes.Provider,
            "kubernetes",
            kubeconfig=self["cluster"].endpoint.apply(kubeconfig),
            enable_config_map_mutable=True,
        )
        self.add(
            kubernetes.core.v1.ConfigMap,
            "aws-auth",
            metadata={"name": "aws-auth", "namespace": "kube-system"},
            data=node_rows("managed-role"),
            options={"provider": self["kubernetes"]},
        )
        self.add(
            aws.eks.AccessEntry,
            "entry",
            cluster_name=self["cluster"].name,
            principal_arn=self["own-role"].arn,
            type="EC2_LINUX",
        )

    def template(self, name, **arguments):
        return self.add(
            aws.ec2.LaunchTemplate,
            name,
            metadata_options={"http_tokens": "required"},
            block_device_mappings=[{"device_name": "/dev/xvda", "ebs": {"encrypted": "true"}}],
            **arguments,
        )

    def compute(self):
        cluster = self["cluster"]
        self.add(aws.eks.Addon, "cni", cluster_name=cluster.name, addon_name="vpc-cni")
        group = self.add(aws.ec2.SecurityGroup, "extra-group")
        template = self.template(
            "managed-template",
            vpc_security_group_ids=[cluster.vpc_config.cluster_security_group_id, group.id],
        )
        self.add(
            aws.eks.NodeGroup,
            "managed",
            cluster_name=cluster.name,
            node_role_arn=self["managed-role"].arn,
            subnet_ids=SUBNETS,
            scaling_config={"min_size": 1, "desired_size": 1, "max_size": 2},
            launch_template={"id": template.id, "version": template.latest_version.apply(str)},
            after=["aws-auth", "cni", "managed-policy"],
        )
        profile = self.add(aws.iam.InstanceProfile, "profile", role=self["own-role"].name)
        template = self.template(
            "own-template",
            iam_instance_profile={"arn": profile.arn},
            vpc_security_group_ids=[cluster.vpc_config.cluster_security_group_id],
            user_data=cluster.endpoint.apply(user_data),
        )
        self.add(
            aws.autoscaling.Group,
            "own",
            min_size=1,
            max_size=2,
            vpc_zone_identifiers=SUBNETS,
            launch_template={"id": template.id, "version": template.latest_version.apply(str)},
            tags=[{"key": "kubernetes.io/cluster/shop", "value": "owned", "propagate_at_launch": True}],
            after=["aws-auth", "cni", "own-policy", "entry"],
        )
        self.add(aws.eks.Addon, "dns", cluster_name=cluster.name, addon_name="coredns", after=["managed"])


def kubeconfig(endpoint):
    return json.dumps({"apiVersion": "v1", "clusters": [{"name": "shop", "cluster": {"server": endpoint}}]})


def user_data(endpoint):
    return base64.b64encode(f"/etc/eks/bootstrap.sh shop --apiserver-endpoint {endpoint}".encode()).decode()


def node_rows(*roles):
    def data(program):
        rows = [{"rolearn": program[role].arn, "groups": ["system:nodes"]} for role in roles]
        return {"mapRoles": Output.json_dumps(rows)}

    return data


if __name__ == "__main__":
    Program(pulumi.Config().get_object("changes"))()
