import gzip
import json
from contextlib import suppress
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import botocore.session
import pytest

from eks_components.spec import NodeGroupSpec
from eks_components.spec.error import SpecError
from eks_components.spec.images import ami_type, image_parameter, release_parameter
from eks_components.spec.instances import Machine, machine_of, machine_of_type


def test_the_naming_rules_agree_with_ec2s_catalogue():
    catalogue = Path(find_spec("moto").origin).parent / "ec2" / "resources" / "instance_types.json.gz"
    types = {
        name: info
        for name, info in json.loads(gzip.decompress(catalogue.read_bytes())).items()
        if name[:3] != "mac"
    }

    assert len(types) > 1000
    for name, info in types.items():
        machine = machine_of_type(name)
        makers = [gpu["Manufacturer"] for gpu in info.get("GpuInfo", {}).get("Gpus", [])]
        assert machine.architecture in info["ProcessorInfo"]["SupportedArchitectures"], name
        assert (machine.accelerator == "nvidia") == ("NVIDIA" in makers), name
        assert machine.accelerator == "neuron" or "NeuronInfo" not in info, name


@pytest.mark.parametrize(
    ("settings", "machine"),
    [
        ({"instance_types": ["m12gd.large"]}, Machine("arm64", "none")),
        ({"instance_types": ["m5.large", "p9.large"]}, Machine("x86_64", "nvidia")),
        ({"instance_types": ["g5.xlarge"], "accelerator": "none"}, Machine("x86_64", "none")),
        ({"instance_types": ["quantum.large"], "architecture": "arm64"}, Machine("arm64", "none")),
    ],
)
def test_new_families_and_stated_values_are_honoured(settings, machine):
    assert machine_of(NodeGroupSpec(**settings)) == machine


def test_the_groups_that_are_accepted_use_exactly_the_ami_types_of_eks():
    variants = [None, "fips", *(f"{e}-{y}" for e in ("core", "full") for y in (2019, 2022, 2025))]
    types = ["m6i.large", "m7g.large", "g5.xlarge", "g5g.xlarge", "inf2.xlarge"]
    used = {ami_type(NodeGroupSpec(os="al2023", ami_id="ami-1"))}
    for os, variant, name in product(("al2023", "al2", "bottlerocket", "windows"), variants, types):
        with suppress(SpecError):
            used.add(ami_type(NodeGroupSpec(os=os, os_variant=variant, instance_types=[name])))

    assert used == set(botocore.session.get_session().get_service_model("eks").shape_for("AMITypes").enum)


@pytest.mark.parametrize(
    ("os", "variant", "instance_type", "directory", "release"),
    [
        ("al2023", None, "m7g.large", "amazon-linux-2023/arm64/standard", "release_version"),
        ("al2023", None, "trn1.2xlarge", "amazon-linux-2023/x86_64/neuron", "release_version"),
        ("al2", None, "m5.large", "amazon-linux-2", "release_version"),
        ("al2", None, "inf1.xlarge", "amazon-linux-2-gpu", "release_version"),
        ("al2", None, "t4g.small", "amazon-linux-2-arm64", "release_version"),
        (
            "bottlerocket",
            None,
            "g5g.xlarge",
            "bottlerocket/aws-k8s-1.32-nvidia/arm64/latest",
            "image_version",
        ),
        ("bottlerocket", "fips", "m5.large", "bottlerocket/aws-k8s-1.32-fips/x86_64/latest", "image_version"),
        ("windows", None, "m5.large", "Windows_Server-2022-English-Core-EKS_Optimized-1.32", None),
        ("windows", "full-2019", "m5.large", "Windows_Server-2019-English-Full-EKS_Optimized-1.32", None),
    ],
)
def test_ssm_parameters_have_their_published_names(os, variant, instance_type, directory, release):
    group = NodeGroupSpec(os=os, os_variant=variant, instance_types=[instance_type])
    forms = {"windows": "ami-windows-latest/{}", "bottlerocket": "{}"}
    path = "/aws/service/" + forms.get(os, "eks/optimized-ami/1.32/{}/recommended").format(directory)

    assert image_parameter(group, "1.32") == f"{path}/image_id"
    assert release_parameter(group, "1.32") == (release and f"{path}/{release}")
