"""Any Helm chart, with a role if it needs one, in the same order as the library's own."""

import hashlib
from pathlib import Path
from typing import Any

from pulumi import Output, Resource, ResourceOptions

from eks_components.components.controllers import hosting
from eks_components.components.controllers.installation import Installation
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component
from eks_components.components.core.outputs import refuse, refuse_all
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.render import chart_values
from eks_components.render.merge import merged
from eks_components.spec import ChartSpec
from eks_components.spec.charts import pod_labels
from eks_components.spec.checks.controllers import other_account
from eks_components.spec.controllers import release_complaint
from eks_components.spec.values import seconds


class Chart(Component):
    """`release` is its name in the cluster. It waits for all the controllers that are declared before it."""

    kind = "Chart"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        release: str,
        spec: ChartSpec | Dict,
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, ChartSpec, spec)
        wiring = wiring_of(cluster)
        if not isinstance(release, str):
            refuse(name, "give the release's name as plain text after the cluster.")
        if complaint := release_complaint(release):
            refuse(name, f'"{release}" names the Helm release, and {complaint}')
        if spec.after:
            refuse(name, "`after` is for a ClusterSpec. Here, put the other Charts in `depends_on`.")
        refuse_all(name, other_account(release, spec))
        hosting.need_a_home(name, cluster, spec.namespace, pod_labels(release))
        super().__init__(name, opts, wiring.lookups)
        values: Any = spec.values
        self.role_arn: Output[str] | None = None
        if spec.has_role:
            account = spec.service_account or release
            mode = hosting.mode_for(name, cluster, spec.namespace, pod_labels(release), spec.mode)
            identity = hosting.identity(self, cluster, spec, (spec.namespace, account), mode)
            values = merged(chart_values.account(["serviceAccount"], account, identity.annotations), values)
            self.role_arn = identity.role_arn
        site = Installation(self, cluster)
        self.release = site.release(
            name,
            release,
            spec.namespace,
            chart_values.source(spec.chart, spec.repository),
            spec.version,
            values,
            [*site.before_pods(), *wiring.before(Stage.CHARTS)],
            timeout=round(seconds(spec.timeout)),
            wait_for_jobs=True,
            description=_contents(Path(spec.chart)) if spec.is_local else None,
        )
        self.ready: Resource = site.join(Stage.CHARTS, [self.release])
        self.register_outputs({"role_arn": self.role_arn})


def _contents(chart: Path) -> str:
    """The provider upgrades a release only when an argument changes, and a path stays the same."""
    digest = hashlib.sha256()
    for file in [chart] if chart.is_file() else sorted(chart.rglob("*")):
        inside = file.relative_to(chart)
        if file.is_file() and not any(part.startswith(".") for part in inside.parts):
            text = file.read_bytes().replace(b"\r\n", b"\n")  # The same on each machine that checks it out.
            digest.update(inside.as_posix().encode() + b"\0" + text + b"\0")
    return f"Contents {digest.hexdigest()[:12]}"
