"""Readers of user data that share nothing with the code that writes it."""

import base64
import email
import shlex
import tomllib

from ruamel.yaml import YAML

from eks_components.render.user_data import ClusterFacts, encode, render
from eks_components.spec import NodeGroupSpec

IPV4 = ClusterFacts("demo", "https://0123.gr7.eu-west-1.eks.amazonaws.com", "Q0EK", "172.20.0.0/16", "ipv4")
IPV6 = ClusterFacts("demo", IPV4.endpoint, "Q0EK", "fd30:1c53:5f8a::/108", "ipv6")
WAYS = {"managed": {}, "custom-ami": {"ami_id": "ami-1"}, "self-managed": {"kind": "self_managed"}}


def rendered(os, way="self-managed", cluster=IPV4, **settings):
    group = NodeGroupSpec(os=os, **WAYS[way], **settings)
    return render(group, None if way == "managed" else cluster, group.max_pods)


def parts(text):
    """The type and text of each part, read as cloud-init does: from a decoded string."""
    message = email.message_from_string(base64.b64decode(encode(text)).decode())
    assert message.get_content_type() == "multipart/mixed"
    assert not message.defects
    return [(p.get_content_type(), p.get_payload(decode=True).decode()) for p in message.get_payload()]


def scripts(text):
    return [body for kind, body in parts(text) if kind == "text/x-shellscript"]


def node_config(text):
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)
    (body,) = [body for kind, body in parts(text) if kind == "application/node.eks.aws"]
    return yaml.load(body)["spec"]


def bottlerocket(text):
    return tomllib.loads(text)["settings"]


def bootstrap_options(text):
    (call,) = [script for script in scripts(text) if "/etc/eks/bootstrap.sh" in script]
    words = shlex.split(call.splitlines()[-1])
    return dict(zip(words[::2], words[1::2], strict=True))
