"""Which text of a state may be copied into a spec, which people commit and share.

Terraform marks only what came from a sensitive variable, and a literal is as secret. So text is copied
only where its place or its shape shows that it is harmless. All else keeps the value that it has in AWS.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

_SECRET_NAME = re.compile(
    r"secret|pass(w|phrase|\b)|pwd|token|credential|authoriz|\bauth\b|bearer|cookie|webhook|dsn\b|[a-z].?key\b",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"\b(bearer|basic) \S*[\d=]|\bbearer \S+$|(secret|password|passwd|pwd|token|key)\s*[:=]|://\S*[@?]|"
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}",
    re.IGNORECASE,
)
_IDS = re.compile(r"arn:aws[\w-]*:\S+|\b[a-z]+-[0-9a-f]{17}\b|\b\d{18}[0-9a-f]{8}\b")
_MARKERS = ("", "true", "false", "owned", "shared", "enabled", "disabled")

# The paths in an add-on's configuration that hold sizes and scheduling, at any depth.
_SETTINGS = re.compile(
    r"(^|\.)((resources\.(limits|requests)|tolerations|affinity|nodeSelector|topologySpreadConstraints|"
    r"podDisruptionBudget|autoScaling|updateStrategy)\..+|"
    r"(replicaCount|replicas|computeType|priorityClassName|logLevel|mode|ipvs\.scheduler))$|"
    r"^env\.(WARM_(IP|ENI|PREFIX)_TARGET|MINIMUM_IP_TARGET|MAX_ENI|AWS_VPC_ENI_MTU|POD_MTU|ENI_CONFIG_LABEL_DEF|"
    r"(NETWORK_POLICY|POD_SECURITY_GROUP)_ENFORCING_MODE|AWS_VPC_K8S_CNI_(LOGLEVEL|EXCLUDE_SNAT_CIDRS))$"
)
# Conditions on who calls and on what; not those on a value that the caller must know, such as an external id.
_CONDITIONS = re.compile(
    r".*:(sub|aud|\w*Arn|\w*Account|\w*OrgID|\w*Region|\w*Service(Name)?|\w*Tag/.*|TagKeys|Source(Ip|Vpce?))|"
    r"\w+:CreateAction|ec2:(Vpc|Subnet)|s3:prefix|cloudwatch:namespace|route53:\w+",
    re.IGNORECASE,
)


def is_plain(text: str) -> bool:
    """Whether it is words, numbers and AWS ids, with nothing in it that could be a generated secret."""
    rest = _IDS.sub(" ", text)
    return not _SECRET_VALUE.search(rest) and all(map(_is_word, re.findall(r"[A-Za-z0-9]+", rest)))


def _is_word(run: str) -> bool:
    capitals = sum(map(str.isupper, run))
    if len(run) <= 12 or re.fullmatch(r"([A-Z][a-z]{3,12}){2,6}", run):
        return True
    return len(run) < 32 and bool(re.fullmatch(r"[A-Za-z]+\d{0,4}", run)) and capitals * 3 < len(run)


def is_plain_pair(key: str, value: Any) -> bool:
    """For a tag, a label or a claim."""
    text = "" if value is None else str(value)
    return text.lower() in _MARKERS or (not _SECRET_NAME.search(key.replace("_", "-")) and is_plain(text))


def is_plain_configuration(values: Mapping[str, Any]) -> bool:
    return all(
        str(value).lower() in ("none", "", "true", "false")
        or (_SETTINGS.search(path) and not _names_a_secret(path) and is_plain(str(value)))
        for path, value in leaves(values)
    )


def is_plain_setting(path: str, value: Any) -> bool:
    """For a single value of the kubelet's or the kernel's configuration."""
    is_harmless_text = not _names_a_secret(path) and is_plain(str(value))
    return is_plain(path) and (isinstance(value, bool) or is_harmless_text)


def _names_a_secret(path: str) -> bool:
    return any(_SECRET_NAME.search(part) for part in path.split(".") if part != "topologyKey")


def is_plain_policy(text: str) -> bool:
    """A policy is actions and ARNs, but for the values of its conditions."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return False
    for path, value in leaves(document):
        condition = path.partition("Condition.")[2].partition(".")[2]
        if condition and str(value).lower() not in _MARKERS and not _CONDITIONS.fullmatch(condition):
            return False
    return True


def is_plain_argument(name: str, value: Any) -> bool:
    """For any provider argument, blocks included."""
    if name in ("policy", "assume_role_policy") and isinstance(value, str):
        return not value or is_plain_policy(value)
    return all(is_plain(leaf) for _, leaf in leaves(value) if isinstance(leaf, str))


def leaves(document: Any) -> Iterator[tuple[str, Any]]:
    """Each single value, with the keys that lead to it."""
    pending = [("", document)]
    for path, value in pending:
        if isinstance(value, Mapping):
            pending += [(f"{path}.{key}".lstrip("."), item) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [(path, item) for item in value]
        else:
            yield path, value


def without_secrets(name: str, value: Any) -> Any:
    """An attribute of a resource, less each part that is not known to be harmless."""
    match name, value:
        case "tags" | "tags_all" | "labels" | "required_claims", dict():
            return {key: item for key, item in value.items() if is_plain_pair(key, item)}
        case "tag" | "tags" | "taint", list():
            return [
                item
                for item in value
                if not isinstance(item, dict) or is_plain_pair(str(item.get("key")), item.get("value"))
            ]
        case "tag_specifications" | "inline_policy" | "oidc", list():
            return [
                {key: without_secrets(key, part) for key, part in item.items()}
                if isinstance(item, dict)
                else item
                for item in value
            ]
        case "description" | "policy" | "assume_role_policy", str():
            return value if is_plain_argument(name, value) else None
    return value
