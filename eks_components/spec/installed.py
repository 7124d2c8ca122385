"""Settings that all Helm charts share."""

from typing import Annotated

from pydantic import AfterValidator

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Updates

ChartVersion = Annotated[
    str, v.shape(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?", "one exact version of a chart", "Give one like 1.14.1.")
]
OurChartVersion = Annotated[ChartVersion, AfterValidator(lambda text: text.removeprefix("v"))]
Repository = Annotated[
    str,
    v.shape(
        r"(oci|https?)://[^\s/@]+(/\S*)?",
        "the address of a chart repository",
        "Start it with https:// or oci://, and leave out any password: Helm's own login is used.",
    ),
]


class Installed(Settings):
    """Settings of a controller whose chart the library knows."""

    version: Updates[OurChartVersion | None] = None
    """Version of the chart. By default the library's is taken at first, and stays until you name another."""
    repository: Updates[Repository | None] = None
    """A mirror that has the chart under its usual name."""
    values: Updates[v.Data] = {}
    """Chart values. They merge over the library's."""
