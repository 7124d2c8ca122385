"""The node images that AWS publishes, and their public SSM parameters. Ids and releases are made up."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import date, timedelta

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.kubernetes import VERSIONS, minor
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2.tables import IMAGES

ROUTES = Routes()
FIRST_RELEASE = date(2026, 12, 1)
LAST_AL2_MINOR = 32
OWNER = "602401143452"


@dataclass(frozen=True)
class Flavour:
    """`path` and `name` have places for the Kubernetes version."""

    os: str
    architecture: str
    path: str
    name: str

    def exists_for(self, version: str) -> bool:
        return self.os != "al2" or minor(version) <= LAST_AL2_MINOR

    def release(self, version: str, number: int) -> str:
        day = FIRST_RELEASE + timedelta(weeks=number)
        if self.os == "bottlerocket":
            return f"1.{50 + number}.0-{_digest(str(number))[:8]}"
        return f"{version}-{day:%Y.%m.%d}" if self.os == "windows" else f"{version}.1-{day:%Y%m%d}"

    def has_release(self, version: str, release: str) -> bool:
        own = re.escape(version)
        forms = {"bottlerocket": r"\d+\.\d+\.\d+-[0-9a-f]+", "windows": rf"{own}-\d{{4}}\.\d\d\.\d\d"}
        return bool(re.fullmatch(forms.get(self.os, rf"{own}\.\d+-\d{{8}}"), release))


def _flavours() -> dict[str, Flavour]:
    """By EKS's AMI type."""
    al2, al2023 = "eks/optimized-ami/{}/amazon-linux-2", "eks/optimized-ami/{}/amazon-linux-2023"
    found = {}
    for kind, arch, part in (
        ("x86_64", "x86_64", ""),
        ("x86_64_GPU", "x86_64", "-gpu"),
        ("ARM_64", "arm64", "-arm64"),
    ):
        found[f"AL2_{kind}"] = Flavour("al2", arch, al2 + part, f"amazon-eks{part}-node-{{}}")
    for kind, arch in (("x86_64", "x86_64"), ("ARM_64", "arm64")):
        for variant in ("standard", "nvidia", "neuron") if arch == "x86_64" else ("standard", "nvidia"):
            found[f"AL2023_{kind}_{variant.upper()}"] = Flavour(
                "al2023", arch, f"{al2023}/{arch}/{variant}", f"amazon-eks-node-al2023-{arch}-{variant}-{{}}"
            )
        for variant in ("", "-nvidia", "-fips", "-nvidia-fips"):
            name = f"aws-k8s-{{}}{variant}"
            found[f"BOTTLEROCKET_{kind}{variant.upper().replace('-', '_')}"] = Flavour(
                "bottlerocket", arch, f"bottlerocket/{name}/{arch}", f"bottlerocket-{name}-{arch}"
            )
    for year in (2019, 2022, 2025):
        for edition in ("Core", "Full"):
            name = f"Windows_Server-{year}-English-{edition}-EKS_Optimized-{{}}"
            found[f"WINDOWS_{edition.upper()}_{year}_x86_64"] = Flavour(
                "windows", "x86_64", f"ami-windows-latest/{name}", name
            )
    return found


FLAVOURS = _flavours()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def add_image(region: Region, id_: str, **fields: object) -> Json:
    """`Os`, `Kubelet`, `Release` and `FindsCluster` are ours; the API does not show them."""
    root = "/dev/sda1" if fields.get("Platform") == "windows" else "/dev/xvda"
    record = {
        "State": "available",
        "ImageType": "machine",
        "VirtualizationType": "hvm",
        "CreationDate": f"{FIRST_RELEASE}T00:00:00.000Z",
        "RootDeviceType": "ebs",
        "RootDeviceName": root,
        "BlockDeviceMappings": [{"DeviceName": root, "Ebs": {"VolumeSize": 20, "VolumeType": "gp3"}}],
    }
    return IMAGES.add(region, record | fields, id_=id_)


def published(region: Region, flavour: Flavour, version: str, release: str | None = None) -> Json:
    """The image of that release; by default, of the newest."""
    newest = region.cloud.ami_release
    day = FIRST_RELEASE + timedelta(weeks=0 if release else newest)
    release = release or flavour.release(version, newest)
    suffix = release.partition("-")[0 if flavour.os == "bottlerocket" else 2]
    name = f"{flavour.name.format(version)}-v{suffix}"
    id_ = f"ami-0{_digest(region.name + name)[:16]}"
    if "Kubelet" in (known := IMAGES.of(region).get(id_, {})):  # A spec may have had a stand-in made for it.
        return known
    return add_image(
        region,
        id_,
        Name=name,
        Architecture=flavour.architecture,
        Platform="windows" if flavour.os == "windows" else None,
        OwnerId=OWNER,
        ImageOwnerAlias="amazon",
        CreationDate=f"{day}T00:00:00.000Z",
        Os=flavour.os,
        Kubelet=version,
        Release=release,
    )


@ROUTES.serves("ec2")
def describe_images(call: Call) -> Json:
    if "ImageIds" not in call:
        for version in VERSIONS:
            for flavour in FLAVOURS.values():
                if flavour.exists_for(version):
                    published(call.region, flavour, version)
    owners = {call.region.account if owner == "self" else owner for owner in call.get("Owners", [])}
    images = IMAGES.select(call, "ImageIds")
    return {"Images": [i for i in images if not owners or owners & {i["OwnerId"], i.get("ImageOwnerAlias")}]}


def _image_at(region: Region, flavour: Flavour, version: str, folder: str) -> Json | None:
    """The image in a parameter's folder, which is the newest one's or names a release."""
    if folder == {"bottlerocket": "latest", "windows": ""}.get(flavour.os, "recommended"):
        return published(region, flavour, version)
    if flavour.os == "bottlerocket" and re.fullmatch(r"\d+\.\d+\.\d+(-[0-9a-f]+)?", folder):
        return published(region, flavour, version, folder if "-" in folder else f"{folder}-00000000")
    if dated := re.fullmatch(re.escape(flavour.name.format(version)) + r"-v(\d{8})", folder):
        return published(region, flavour, version, f"{version}.1-{dated[1]}")
    return None


def _public_value(region: Region, name: str) -> str | None:
    version = re.search(r"1\.\d+", name)
    if not version:
        return None
    for flavour in FLAVOURS.values():
        prefix = f"/aws/service/{flavour.path.format(version[0])}/"
        if not (name.startswith(prefix) and flavour.exists_for(version[0])):
            continue
        folder, _, field = name.removeprefix(prefix).rpartition("/")
        if field == "recommended":
            folder, field = field, ""
        if image := _image_at(region, flavour, version[0], folder):
            fields = {"image_id": image["ImageId"]}
            if flavour.os == "bottlerocket":
                fields["image_version"] = image["Release"]
            elif flavour.os != "windows":
                fields |= {"image_name": image["Name"], "release_version": image["Release"]}
            return fields.get(field) if field else json.dumps(fields)
    return None


def _public_parameter(region: Region, name: str) -> Json | None:
    value = _public_value(region, name)
    if value is None:
        return None
    return {
        "Name": name,
        "Type": "String",
        "DataType": "text",
        "Value": value,
        "Version": region.cloud.ami_release + 1,
        "LastModifiedDate": now(),
        "ARN": f"arn:{region.partition}:ssm:{region.name}::parameter{name}",
    }


def _is_ours(name: str) -> bool:
    return bool(re.match(r"/aws/service/(eks|bottlerocket|ami-windows-latest)/", name))


@ROUTES.serves("ssm")
def get_parameter(call: Call) -> Json | None:
    if not _is_ours(call["Name"]):
        return None
    if parameter := _public_parameter(call.region, call["Name"]):
        return {"Parameter": parameter}
    raise AwsError("ParameterNotFound", f"Parameter {call['Name']} not found.")


@ROUTES.serves("ssm")
def get_parameters(call: Call) -> Json | None:
    if not all(map(_is_ours, call["Names"])):
        return None
    found = {name: _public_parameter(call.region, name) for name in call["Names"]}
    return {
        "Parameters": [parameter for parameter in found.values() if parameter],
        "InvalidParameters": [name for name, parameter in found.items() if not parameter],
    }


def resolve(region: Region, image_id: str) -> Json:
    """The image that a launch template names, by id or through a public parameter."""
    if image_id.startswith("resolve:ssm:"):
        image_id = _public_value(region, image_id.removeprefix("resolve:ssm:")) or image_id
    return IMAGES.get(region, image_id)
