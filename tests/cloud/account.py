"""Short ways to make what the tests need, through boto3."""

import base64
import itertools
import json
import ssl
import time
from contextlib import contextmanager
from http.client import HTTPSConnection
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy")
ADMIN_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
AL2023 = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"
INVALID = "InvalidParameterException"
VPC = "vpc-0aaa"
SUBNETS = ["subnet-0a", "subnet-0b", "subnet-0c"]
PUBLIC_SUBNET = "subnet-0f"

_session = boto3.Session()
_numbers = itertools.count()


def unique(prefix):
    return f"{prefix}-n{next(_numbers)}"


def name_of(arn):
    return arn.rpartition("/")[2]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@contextmanager
def refused(code, text=""):
    with pytest.raises(ClientError) as caught:
        yield
    error = caught.value.response["Error"]
    assert (error["Code"], text in error["Message"]) == (code, True), error


def client(cloud, service, role="deployer", region="eu-west-1", keys=None):
    key, secret, token = keys or cloud.credentials(role, region).values()
    config = Config(retries={"total_max_attempts": 1}, proxies={}, parameter_validation=False)
    return _session.client(
        service,
        region_name=region,
        endpoint_url=cloud.url,
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        aws_session_token=token,
        config=config,
    )


class Account:
    def __init__(self, cloud):
        self.cloud = cloud
        for service in ("autoscaling", "ec2", "eks", "iam", "kms", "logs", "ssm"):
            setattr(self, service, client(cloud, service))
        cloud.seed({"vpc_id": VPC, "subnet_ids": SUBNETS, "public_subnet": PUBLIC_SUBNET})

    def role(self, service="ec2", policies=NODE_POLICIES, actions=("sts:AssumeRole", "sts:TagSession")):
        statement = {
            "Effect": "Allow",
            "Action": actions,
            "Principal": {"Service": f"{service}.amazonaws.com"},
        }
        trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        arn = self.iam.create_role(RoleName=unique("role"), AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        for policy in policies:
            self.attach(arn, policy)
        return arn

    def attach(self, role, policy):
        self.iam.attach_role_policy(RoleName=name_of(role), PolicyArn=f"arn:aws:iam::aws:policy/{policy}")

    def detach(self, role, policy):
        self.iam.detach_role_policy(RoleName=name_of(role), PolicyArn=f"arn:aws:iam::aws:policy/{policy}")

    def image(self):
        return self.ssm.get_parameter(Name=AL2023)["Parameter"]["Value"]

    def template(self, **data):
        made = self.ec2.create_launch_template(LaunchTemplateName=unique("template"), LaunchTemplateData=data)
        return made["LaunchTemplate"]["LaunchTemplateId"]

    def security_group(self, vpc=VPC):
        made = self.ec2.create_security_group(GroupName=unique("group"), Description="d", VpcId=vpc)
        return made["GroupId"]

    def cluster_settings(self, **changes):
        return {
            "name": unique("cluster"),
            "version": "1.34",
            "roleArn": self.role("eks", ["AmazonEKSClusterPolicy"]),
            "resourcesVpcConfig": {"subnetIds": SUBNETS[:2], "endpointPrivateAccess": True},
            **changes,
        }

    def cluster(self, **changes):
        return Cluster(self, self.eks.create_cluster(**self.cluster_settings(**changes))["cluster"]["name"])


class Cluster:
    """Attributes that it lacks are EKS calls, with `clusterName` filled in."""

    def __init__(self, aws, name):
        self.aws, self.name = aws, name
        assert self.describe()["status"] == "ACTIVE"

    def __getattr__(self, action):
        method = getattr(self.aws.eks, action)
        return lambda **params: method(clusterName=self.name, **params)

    def describe(self):
        return self.aws.eks.describe_cluster(name=self.name)["cluster"]

    def finish(self, started, **of):
        return self.aws.eks.describe_update(name=self.name, updateId=started["update"]["id"], **of)["update"]

    def configure(self, **changes):
        return self.finish(self.aws.eks.update_cluster_config(name=self.name, **changes))

    def upgrade(self, version, **options):
        return self.finish(self.aws.eks.update_cluster_version(name=self.name, version=version, **options))

    def start_group(self, name=None, **settings):
        settings = {"subnets": SUBNETS, "nodeRole": settings.get("nodeRole") or self.aws.role(), **settings}
        name = name or unique("group")
        self.create_nodegroup(nodegroupName=name, **settings)
        return name

    def group(self, name=None, **settings):
        return self.settled(self.start_group(name, **settings))

    def settled(self, name):
        while (group := self.describe_nodegroup(nodegroupName=name)["nodegroup"])["status"] == "CREATING":
            time.sleep(0.1)
        return group

    def roll(self, name, **changes):
        return self.finish(self.update_nodegroup_version(nodegroupName=name, **changes), nodegroupName=name)

    def configure_group(self, name, **changes):
        return self.finish(self.update_nodegroup_config(nodegroupName=name, **changes), nodegroupName=name)

    def node_config(self, **changes):
        cluster = self.describe()
        own = {
            "name": self.name,
            "apiServerEndpoint": cluster["endpoint"],
            "certificateAuthority": cluster["certificateAuthority"]["data"],
            "cidr": cluster["kubernetesNetworkConfig"]["serviceIpv4Cidr"],
        }
        document = {
            "apiVersion": "node.eks.aws/v1alpha1",
            "kind": "NodeConfig",
            "spec": {"cluster": own | changes},
        }
        return encoded(json.dumps(document))

    def self_managed(self, role, size=2, user_data=None):
        aws, name = self.aws, unique("asg")
        aws.iam.create_instance_profile(InstanceProfileName=name)
        aws.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name_of(role))
        template = aws.template(
            ImageId=aws.image(),
            InstanceType="m6i.large",
            IamInstanceProfile={"Name": name},
            SecurityGroupIds=[self.describe()["resourcesVpcConfig"]["clusterSecurityGroupId"]],
            UserData=user_data or self.node_config(),
        )
        aws.autoscaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            MinSize=size,
            MaxSize=5,
            VPCZoneIdentifier=",".join(SUBNETS),
            LaunchTemplate={"LaunchTemplateId": template, "Version": "$Latest"},
        )
        return name

    def nodes(self, group=None):
        return [
            node
            for node in self.aws.cloud.nodes()
            if node.cluster == self.name and group in (None, node.group)
        ]

    def kubernetes(self, path, method="GET", body=None):
        [answer] = self.kubernetes_lines(path, method, body)
        return answer

    def kubernetes_lines(self, path, method="GET", body=None):
        own = next(item for item in self.aws.cloud.clusters() if item.name == self.name)
        token = json.loads(Path(own.admin_kubeconfig).read_text())["users"][0]["user"]["token"]
        context = ssl.create_default_context(cadata=base64.b64decode(own.certificate_authority).decode())
        connection = HTTPSConnection(own.endpoint.removeprefix("https://"), context=context)
        media = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": f"application/{media}"}
        connection.request(method, path, body and json.dumps(body), headers)
        answers = [json.loads(line) for line in connection.getresponse()]
        connection.close()
        return answers

    def map_roles(self, new=None):
        path = "/api/v1/namespaces/kube-system/configmaps/aws-auth"
        if new is not None:
            self.kubernetes(path, "PATCH", {"data": {"mapRoles": new}})
        return self.kubernetes(path).get("data", {}).get("mapRoles", "")

    def empty(self):
        for name in self.list_nodegroups()["nodegroups"]:
            self.delete_nodegroup(nodegroupName=name)
        for name in {node.group for node in self.nodes()}:
            self.aws.autoscaling.delete_auto_scaling_group(AutoScalingGroupName=name, ForceDelete=True)
        for name in self.list_fargate_profiles()["fargateProfileNames"]:
            self.delete_fargate_profile(fargateProfileName=name)
        for name in self.list_addons()["addons"]:
            self.delete_addon(addonName=name, preserve=name == "vpc-cni")

    def delete(self):
        self.empty()
        self.aws.eks.delete_cluster(name=self.name)
