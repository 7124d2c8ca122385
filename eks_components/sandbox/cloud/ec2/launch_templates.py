"""Launch templates, which read back exactly as they were written."""

import base64
import re

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2.tables import TEMPLATES, requested_tags

ROUTES = Routes()
NAME = re.compile(r"[a-zA-Z0-9().\-/_]{3,128}")
USER_DATA_LIMIT = 16384


def find(region: Region, id_: str | None, name: str | None) -> Json:
    if id_:
        return TEMPLATES.get(region, id_)
    if template := TEMPLATES.named(region, name):
        return template
    raise AwsError(
        "InvalidLaunchTemplateName.NotFoundException", f"The launch template '{name}' does not exist"
    )


def version_of(template: Json, version: str | None) -> Json:
    aliases = {"$Latest": template["LatestVersionNumber"], "$Default": template["DefaultVersionNumber"]}
    version = version or "$Default"
    found: Json | None = template["Versions"].get(str(aliases.get(version, version)))
    if found is None:
        raise AwsError(
            "InvalidLaunchTemplateId.VersionNotFound", f"Could not find launch template version {version}"
        )
    return found


def user_data(data: Json) -> bytes:
    try:
        return base64.b64decode(data.get("UserData", ""), validate=True)
    except ValueError:
        raise AwsError("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None


def security_groups(data: Json) -> list[str]:
    on_interfaces = [id_ for item in data.get("NetworkInterfaces", []) for id_ in item.get("Groups", [])]
    return [*data.get("SecurityGroupIds", []), *on_interfaces]


def add_template(region: Region, name: str, tags: dict[str, str], id_: str = "") -> Json:
    record = {
        "LaunchTemplateName": name,
        "CreateTime": now(),
        "DefaultVersionNumber": 1,
        "LatestVersionNumber": 0,
        "Versions": {},
    }
    return TEMPLATES.add(region, record, tags, id_)


def add_version(template: Json, data: Json, description: str | None = None) -> Json:
    template["LatestVersionNumber"] = number = template["LatestVersionNumber"] + 1
    version = {
        "LaunchTemplateId": template["LaunchTemplateId"],
        "LaunchTemplateName": template["LaunchTemplateName"],
        "VersionNumber": number,
        "VersionDescription": description or None,
        "CreateTime": now(),
        "LaunchTemplateData": data,
    }
    template["Versions"][str(number)] = version
    return version


def _checked_data(call: Call) -> Json:
    data: Json = call.get("LaunchTemplateData", {})
    if len(user_data(data)) > USER_DATA_LIMIT:
        raise AwsError("InvalidUserData.Malformed", f"User data is limited to {USER_DATA_LIMIT} bytes")
    if any(not item.get("Tags") for item in data.get("TagSpecifications", [])):
        raise AwsError("InvalidParameterValue", "Tag specification must have at least one tag")
    return data


def _named(call: Call) -> Json:
    return find(call.region, call.get("LaunchTemplateId"), call.get("LaunchTemplateName"))


@ROUTES.serves("ec2")
def create_launch_template(call: Call) -> Json:
    name, data = call["LaunchTemplateName"], _checked_data(call)
    if not NAME.fullmatch(name):
        raise AwsError(
            "InvalidLaunchTemplateName.MalformedException",
            "A launch template name must be between 3 and 128 characters, and may contain letters, "
            "numbers, and the following characters: - ( ) . / _",
        )
    if TEMPLATES.named(call.region, name):
        raise AwsError(
            "InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use."
        )
    template = add_template(call.region, name, requested_tags(call))
    add_version(template, data, call.get("VersionDescription"))
    return {"LaunchTemplate": TEMPLATES.tagged(call.region, template)}


@ROUTES.serves("ec2")
def create_launch_template_version(call: Call) -> Json:
    template, data = _named(call), _checked_data(call)
    if "SourceVersion" in call:
        data = version_of(template, call["SourceVersion"])["LaunchTemplateData"] | data
    return {"LaunchTemplateVersion": add_version(template, data, call.get("VersionDescription"))}


@ROUTES.serves("ec2")
def modify_launch_template(call: Call) -> Json:
    template = _named(call)
    template["DefaultVersionNumber"] = version_of(template, call.get("DefaultVersion"))["VersionNumber"]
    return {"LaunchTemplate": template}


@ROUTES.serves("ec2")
def delete_launch_template(call: Call) -> Json:
    return {"LaunchTemplate": TEMPLATES.remove(call.region, _named(call)["LaunchTemplateId"])}


@ROUTES.serves("ec2")
def describe_launch_templates(call: Call) -> Json:
    named = [
        find(call.region, None, name)["LaunchTemplateId"] for name in call.get("LaunchTemplateNames", [])
    ]
    templates = TEMPLATES.select(call, "LaunchTemplateIds")
    return {"LaunchTemplates": [item for item in templates if not named or item["LaunchTemplateId"] in named]}


@ROUTES.serves("ec2")
def describe_launch_template_versions(call: Call) -> Json:
    template = _named(call)
    versions = [version_of(template, version) for version in call.get("Versions", template["Versions"])]
    default = template["DefaultVersionNumber"]
    return {
        "LaunchTemplateVersions": [v | {"DefaultVersion": v["VersionNumber"] == default} for v in versions]
    }
