"""The types of single settings: ids, ARNs, names and ranges, each with its shape."""

import math
import re
from collections.abc import Callable, Mapping
from ipaddress import ip_interface, ip_network
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import durationpy
from pulumi import Output
from pydantic import AfterValidator, BeforeValidator, Field, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from eks_components.errors import KeyPath, Problem
from eks_components.spec.messages import show
from eks_components.spec.outputs import is_judging_made_up_values, is_output
from eks_components.spec.scalars import Unquoted

MAX_DEPTH = 40
MAX_TAGS = 50
PREFIX_LIMIT = 255  # A prefix is cut to fit, so this only stops nonsense.
OLDEST_MINOR = 10  # EKS began with 1.10. Anything lower has lost a zero.
T = TypeVar("T")


def rule(judge: Callable[[Any], str | None]) -> AfterValidator:
    """Refuse a value for which `judge` has a complaint. An Output is judged when it resolves."""

    def validate(value: Any) -> Any:
        if not is_output(value) and (complaint := judge(value)):
            raise ValueError(complaint)
        return value

    return AfterValidator(validate)


def shape(pattern: str, what: str, fix: str) -> AfterValidator:
    def judge(text: str) -> str | None:
        return None if re.fullmatch(pattern, text, re.ASCII) else f"is not {what}. {fix}"

    return rule(judge)


def _length_complaint(text: str, longest: int) -> str | None:
    if len(text) > longest:
        return f"has {len(text)} characters, and the limit is {longest}. Shorten it."
    return None


def name_complaint(text: str, longest: int, pattern: str, characters: str) -> str | None:
    if complaint := _length_complaint(text, longest):
        return complaint
    return None if re.fullmatch(pattern, text, re.ASCII) else f"is not allowed here. Use {characters}."


def name(longest: int, pattern: str, characters: str) -> AfterValidator:
    return rule(lambda text: name_complaint(text, longest, pattern, characters))


def key_complaint(key: str) -> str | None:
    """Keys become parts of Pulumi's names and of resource addresses, where `::` and `*` have meanings."""
    return name_complaint(
        key, PREFIX_LIMIT, r"(?!.*::)(?=.*\S)[^\x00-\x1f\x7f*]+", "one line of text, with no * or ::"
    )


def id_shape(pattern: str, what: str, fix: str) -> AfterValidator:
    """In a user's unit test an id is whatever the mocks say, so there it may have any shape."""

    def judge(text: str) -> str | None:
        fits = re.fullmatch(pattern, text, re.ASCII) or is_judging_made_up_values()
        return None if fits else f"is not {what}. {fix}"

    return rule(judge)


def _id(prefix: str, what: str) -> AfterValidator:
    pattern = f"{prefix}-[0-9a-zA-Z][0-9a-zA-Z-]*"
    return id_shape(pattern, f"the id of {what}", f"Give one like {prefix}-0a1b2c3d.")


def _arn(service: str, resource: str, what: str, example: str, account: str = r"\d{12}") -> AfterValidator:
    region, shown = ("", "") if service == "iam" else ("[a-z0-9-]+", "eu-west-1")
    return shape(
        f"arn:aws[a-z-]*:{service}:{region}:(?:{account}):(?:{resource})",
        f"the ARN of {what}",
        f"Give one like arn:aws:{service}:{shown}:111122223333:{example}.",
    )


def _or_output(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    return value if is_output(value) else validate(value)


def _repeated(items: list[Any]) -> str | None:
    seen = set()
    for item in items:
        if item in seen:
            return f"has {show(item)} twice. Remove one."
        seen.add(item)
    return None


def cidr_complaint(text: str) -> str | None:
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        return "is not an address range. Give one like 10.0.0.0/16."
    if not re.search(r"/\d+$", text) or "%" in text:
        return f"has no prefix length. Write {network}."
    exact = ip_interface(text).ip == network.network_address
    return None if exact else f"has host bits set. Write {network}."


def ipv4_range(widest: int = 0, narrowest: int = 32) -> AfterValidator:
    def judge(text: str) -> str | None:
        if complaint := cidr_complaint(text):
            return complaint
        network = ip_network(text)
        if network.version != 4:
            return "is an IPv6 range. Give an IPv4 one."
        fits = widest <= network.prefixlen <= narrowest
        return None if fits else f"has the wrong size. Use /{widest} to /{narrowest}."

    return rule(judge)


def _version(text: str) -> str | None:
    if match := re.fullmatch(r"1\.([1-9][0-9]{0,2})", text):
        return (
            None
            if int(match[1]) >= OLDEST_MINOR
            else f'is not a version of EKS. For {text}0, quote it: "{text}0".'
        )
    if match := re.match(r"v?(1\.[1-9][0-9]{1,2})\b", text):
        return f'is not a minor version alone, and EKS chooses the patch. Write "{match[1]}".'
    return 'is not a Kubernetes version. Give one like "1.34".'


def _tag_key(key: str) -> str | None:
    if key.lower().startswith("aws:"):
        return "starts with `aws:`, which AWS keeps for itself. Choose another."
    return _tag_text(key, 128) if key.strip() else "is empty. Give the tag a name."


def _tag_text(text: str, longest: int = 256) -> str | None:
    if re.search(r"[\x00-\x1f\x7f]", text):
        return "has a line break or control character. Remove it."
    return _length_complaint(text, longest)


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def seconds(duration: str) -> float:
    """Of a `Duration`."""
    return float(durationpy.from_str(duration).total_seconds())


def _free_form(outputs: bool) -> BeforeValidator:
    """Any JSON-like data. Unquoted scalars get their types here, as no field gives them one."""

    def convert(value: Any, path: KeyPath, problems: list[Problem]) -> Any:
        complaint = None
        if len(path) > MAX_DEPTH:
            problems.append(Problem(path[:1], f"is nested over {MAX_DEPTH} levels deep. Flatten it."))
        elif isinstance(value, Mapping):
            return {str(k): convert(v, (*path, str(k)), problems) for k, v in value.items()}
        elif isinstance(value, list | tuple):
            return [convert(item, (*path, index), problems) for index, item in enumerate(value)]
        elif isinstance(value, Unquoted):
            if not (other := value.other_reading()):
                return value.typed()
            complaint = f"may or may not be meant as text. Quote it, or write {other}."
        elif is_output(value):
            complaint = None if outputs else "cannot go into user data. Pass a plain value."
        elif (
            not isinstance(value, str | int | float | None)
            or value in (math.inf, -math.inf)
            or value != value
        ):
            complaint = "is not JSON data. Use text, numbers, true, false, lists and mappings."
        if complaint:
            problems.append(Problem(path, f"{show(value)} {complaint}"))
        return value

    def validate(value: Any) -> Any:
        problems: list[Problem] = []
        converted = convert(value, (), problems)
        if problems:
            raise PydanticCustomError("free_form", "bad data", {"problems": problems})
        return converted

    return BeforeValidator(validate)


if TYPE_CHECKING:
    Id = str | Output[str]
    SubnetIds = list[Id] | Output[list[str]]
    Number = int | Output[int] | Output[str]
else:
    Id = Annotated[str, WrapValidator(_or_output)]
    SubnetIds = Annotated[
        list[Annotated[Id, _id("subnet", "a subnet")]],
        Field(min_length=1),
        rule(_repeated),
        WrapValidator(_or_output),
    ]
    Number = Annotated[int, Field(ge=1), WrapValidator(_or_output)]

Unique = Annotated[list[T], rule(_repeated)]
Data = Annotated[dict[str, Any], _free_form(outputs=True)]
PlainData = Annotated[dict[str, Any], _free_form(outputs=False)]

NOT_BLANK = rule(lambda text: None if text.strip() else "is empty. Give a value, or remove the key.")
Text = Annotated[str, NOT_BLANK]
NO_NUL = rule(lambda text: "has a NUL character. Remove it." if "\0" in text else None)
Script = Annotated[Id, NO_NUL]
Version = Annotated[str, rule(_version)]
Duration = Annotated[str, shape(r"(\d+(\.\d+)?[hms])+", "a duration", "Give one like 45m or 1h30m.")]
Quantity = Annotated[
    str,
    BeforeValidator(_number_as_text),
    shape(r"\d+(\.\d+)?([KMGTPE]i|[mkMGTPE])?", "a quantity", "Give one like 20, 500m or 64Gi."),
]
Quantities = dict[Text, Quantity]
AccountId = Annotated[str, shape(r"\d{12}", "an account id", "Give all 12 digits, in quotes.")]
Cidr = Annotated[str, rule(cidr_complaint)]
Zone = Annotated[
    str, shape(r"[a-z]{2,4}(-[a-z0-9]+)+[a-z]", "the name of a zone", "Give one like eu-west-1a.")
]
Tags = Annotated[
    dict[Annotated[str, rule(_tag_key)], Annotated[Id, rule(_tag_text)]],
    Field(max_length=MAX_TAGS),
]

VpcId = Annotated[Id, _id("vpc", "a VPC")]
SecurityGroupId = Annotated[Id, _id("sg", "a security group")]
PrefixListId = Annotated[Id, _id("pl", "a prefix list")]
AmiId = Annotated[Id, _id("ami", "an image")]
LaunchTemplateId = Annotated[Id, _id("lt", "a launch template")]
ReservationId = Annotated[Id, _id("cr", "a capacity reservation")]

_IAM_NAME = r"(?:[!-~]*/)?[\w+=,.@-]+"
RoleArn = Annotated[Id, _arn("iam", f"role/{_IAM_NAME}", "an IAM role", "role/name")]
PrincipalArn = Annotated[Id, _arn("iam", f"(role|user)/{_IAM_NAME}|root", "an IAM role or user", "role/name")]
PolicyArn = Annotated[Id, _arn("iam", f"policy/{_IAM_NAME}", "an IAM policy", "policy/name", r"\d{12}|aws")]
ProfileArn = Annotated[
    Id, _arn("iam", f"instance-profile/{_IAM_NAME}", "an instance profile", "instance-profile/name")
]
KeyArn = Annotated[Id, _arn("kms", r"(key|alias)/[\w/-]+", "a KMS key", "key/1234abcd")]
ResourceGroupArn = Annotated[Id, _arn("resource-groups", r"group/\S+", "a resource group", "group/name")]
TrustAnchorArn = Annotated[
    Id, _arn("rolesanywhere", r"trust-anchor/\S+", "a trust anchor", "trust-anchor/1a2b")
]

EKS_NAME = (r"[0-9A-Za-z][\w-]*", "letters, digits, - and _, starting with a letter or digit")
IAM_NAME = (r"[\w+=,.@-]+", "letters, digits and +=,.@_-")
Key = Annotated[str, rule(key_complaint)]
Namespace = Annotated[str, name(63, r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "lower-case letters, digits and -")]
ServiceAccount = Annotated[
    str, name(253, r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "lower-case letters, digits, . and -")
]
