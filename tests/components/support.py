import base64
import json
from email import message_from_string

from ruamel.yaml import YAML

from eks_components.testing import plan_spec
from tests.support.specs import NETWORK, role

DEPLOYER = role("deployer")
OWN_VPC = NETWORK


def spec(**settings):
    named = {} if "name_prefix" in settings else {"name": "demo"}
    return {**named, "version": "1.33", "network": OWN_VPC, **settings}


def planned(options=None, /, **settings):
    return plan_spec(spec(**settings), **(options or {}))


def acting_as(name):
    return {"lookups": {"iam.getSessionContext": {"issuerArn": role(name)}}}


def yaml(text):
    return YAML(typ="safe", pure=True).load(text)


def aws_auth(plan):
    return plan.one("ConfigMap", "*aws-auth")


def rows(plan, section="mapRoles"):
    return yaml(aws_auth(plan).inputs["data"][section])


def user_data(template):
    return base64.b64decode(template.inputs["userData"]).decode()


def node_config(template):
    parts = message_from_string(user_data(template)).walk()
    (part,) = [p for p in parts if p.get_content_type() == "application/node.eks.aws"]
    return yaml(part.get_payload(decode=True))["spec"]


def addon_values(plan, name):
    return json.loads(plan.one("eks.Addon", addonName=name).inputs["configurationValues"])


def attached(plan, name):
    return sorted(a.inputs["policyArn"] for a in plan.select("RolePolicyAttachment", f"{name}-*"))
