"""What to do next: the steps, how the spec differs from the state, and what is not adopted."""

from collections import defaultdict

from eks_components.adopt.terraform.findings import Fate, Finding
from eks_components.adopt.terraform.leftovers import Leftovers
from eks_components.adopt.terraform.release import Release
from eks_components.adopt.terraform.sharing import IN_KUBERNETES
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover

_KEEP_THE_PROVIDER = (
    "     It reads the Kubernetes objects that it forgets. If their provider takes its settings from code",
    '     that goes, give it a `data "aws_eks_cluster"` in their place, or set KUBE_CONFIG_PATH.',
)


def report(takeover: Takeover, findings: list[Finding], release: Release, left: Leftovers) -> str:
    total = sum(resource.managed for resource in takeover.state.resources)
    going = {resource.block_address for resource in release.forgotten}
    staying = {r: why for r, why in left.in_use.items() if r not in release.forgotten}
    sections = [
        [
            f"The spec takes over {takeover.name}: {len(takeover.adopted)} of {total} resources. Next:",
            f"  1. Put it in a stack whose aws:region is {takeover.region}, and run `pulumi up`.",
            "     It must show no replacement or deletion.",
            "  2. Delete its `imports` section, and run `pulumi up` again.",
            "  3. Delete the Terraform code that is listed last, add the `removed` blocks, and apply.",
            "     That plan must destroy nothing.",
            *(_KEEP_THE_PROVIDER if any(r.type.startswith(IN_KUBERNETES) for r in release.forgotten) else ()),
        ],
        _section("Notes:", takeover.notes),
        *(_section(fate.value, _lines([each for each in findings if each.fate is fate])) for fate in Fate),
        _section(
            "In the user data of these groups, and in no setting. Move it before `user_data` leaves `keep`:",
            takeover.unconverted,
        ),
        _section(
            "Not copied, as these may hold a secret. They stay in AWS as they are:",
            list(dict.fromkeys(takeover.uncopied)),
        ),
        _section("Safe to destroy:", _reasons(left.safe)),
        _section(
            "In use, and in a module that goes. Terraform forgets these, and nothing then manages them:",
            _reasons({r: why for r, why in left.in_use.items() if r in release.forgotten}),
        ),
        _section("In use. Keep their code:", _reasons(staying)),
        _section(
            "Their code refers to code that goes. Give them the values, or data sources, in its place:",
            sorted({r.block_address for r in staying if going.intersection(r.depends_on)} - going),
        ),
        _section(
            "Left behind by an interrupted apply, for Terraform to destroy first:", takeover.state.deposed
        ),
        _section("Delete this code, or with a key, that instance of it:", release.code),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _reasons(reasons: dict[Resource, str]) -> list[str]:
    return [f"{resource.address}: {reason}" for resource, reason in reasons.items()]


def _lines(findings: list[Finding]) -> list[str]:
    """One for each difference, with all the addresses that have it."""
    addresses = defaultdict(list)
    for finding in dict.fromkeys(findings):
        addresses[finding.what].append(finding.address)
    return [f"{what}: {', '.join(places)}".removeprefix(": ") for what, places in addresses.items()]
