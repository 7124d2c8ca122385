"""IAM callers and machines for the tests of the Kubernetes side, with no model of AWS behind them."""

import base64
import json

import urllib3
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from eks_components.sandbox.kube import Caller, ClusterSettings, Machine, Principal

ACCOUNT = "111122223333"
SECRET = "not-a-secret"


def role(name, path="/", generation=1):
    return Principal(f"arn:aws:iam::{ACCOUNT}:role{path}{name}", f"AROA{name.upper()}{generation}")


CREATOR, DEVELOPER, NODES = role("creator", "/sso/"), role("developer"), role("nodes", "/eks/")
CALLERS = {
    "CREATOR": Caller(CREATOR, "ci", SECRET),
    "DEVELOPER": Caller(DEVELOPER, "kim@example.com", SECRET),
}
SETTINGS = ClusterSettings("demo", "eu-west-1", "1.33", "172.20.0.0/16", "CONFIG_MAP", CREATOR)


def token(key_id, cluster="demo", secret=SECRET):
    url = "https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"  # Never called.
    request = AWSRequest("GET", url, {"x-k8s-aws-id": cluster})
    SigV4QueryAuth(Credentials(key_id, secret), "sts", "eu-west-1", expires=60).add_auth(request)
    return "k8s-aws-v1." + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("=")


def machine(number=1, **changes):
    fields = {
        "instance_id": f"i-{number}",
        "private_ip": f"10.0.0.{number}",
        "private_dns": f"ip-10-0-0-{number}.eu-west-1.compute.internal",
        "zone": "eu-west-1a",
        "instance_type": "m5.large",
        "role": NODES,
        "os": "al2023",
    }
    return Machine(**fields | changes)


class Client:
    """Calls a cluster's endpoint with one token throughout, as a provider does."""

    def __init__(self, cluster, bearer):
        self._url = cluster.endpoint
        self._headers = {"Authorization": f"Bearer {bearer}", "Content-Type": "application/json"}
        self._pool = urllib3.PoolManager(
            ca_cert_data=base64.b64decode(cluster.ca_data).decode(), retries=False
        )

    def call(self, method, path, body=None, headers=None):
        data = body and json.dumps(body)
        return self._pool.request(
            method, self._url + path, body=data, headers=self._headers | (headers or {})
        )

    def status(self, path):
        return self.call("GET", path).status

    def get(self, path):
        response = self.call("GET", path)
        assert response.status == 200, response.data
        return response.json()

    def create(self, path, name, **content):
        return self.call("POST", path, {"metadata": {"name": name}, **content})
