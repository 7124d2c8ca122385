"""When EKS's support for a version ends."""

from collections.abc import Iterator
from datetime import date

from eks_components.rehearsal.upgrade.findings import Finding, Route
from eks_components.spec import ClusterSpec

# From the EKS release calendar. Extended support ends a year later.
STANDARD_ENDS = {
    "1.28": date(2024, 11, 26),
    "1.29": date(2025, 3, 23),
    "1.30": date(2025, 7, 23),
    "1.31": date(2025, 11, 26),
    "1.32": date(2026, 3, 23),
    "1.33": date(2026, 7, 29),
    "1.34": date(2026, 12, 2),
    "1.35": date(2027, 3, 27),
    "1.36": date(2027, 8, 2),
}
NEWEST = max(STANDARD_ENDS, key=STANDARD_ENDS.__getitem__)

_COSTS = "Extended support costs more for each hour that the cluster runs."


def findings(spec: ClusterSpec, route: Route, today: date) -> Iterator[Finding]:
    for version in dict.fromkeys((route.start, route.target)):
        if version in STANDARD_ENDS:
            yield Finding("support", "warning", version, _dates(version, spec, today))
    if route.reaches(NEWEST) and route.target != NEWEST:
        message = (
            f"This release of eks-components knows Kubernetes up to {NEWEST}. It cannot say which APIs "
            f"{route.target} removes, or whether EKS offers it. Read its release notes."
        )
        yield Finding("support", "warning", route.target, message)


def _dates(version: str, spec: ClusterSpec, today: date) -> str:
    standard = STANDARD_ENDS[version]
    extended = standard.replace(year=standard.year + 1)
    if extended <= today:
        return (
            f"Standard support for {version} ended on {standard}, and extended support on {extended}. "
            "EKS upgrades such a control plane by itself, so check that the cluster still has this version."
        )
    verb = "ended" if standard <= today else "ends"
    dates = f"Standard support for {version} {verb} on {standard}, and extended support ends on {extended}."
    if spec.support == "standard":
        return f"{dates} With `support: standard`, EKS upgrades it by itself after the first date. {_COSTS}"
    return f"{dates} {_COSTS}"
