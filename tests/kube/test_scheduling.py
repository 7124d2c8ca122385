import pytest

from eks_components.sandbox.kube import scheduling

LABELS = {"tier": "web", "cpus": "8"}


@pytest.mark.parametrize(
    ("key", "operator", "values", "fits"),
    [
        ("tier", "In", ["web"], True),
        ("tier", "NotIn", ["web"], False),
        ("absent", "NotIn", ["web"], True),
        ("tier", "Exists", [], True),
        ("tier", "DoesNotExist", [], False),
        ("cpus", "Gt", ["4"], True),
        ("cpus", "Gt", ["10"], False),
        ("cpus", "Lt", ["10"], True),
        ("tier", "Gt", ["4"], False),
        ("absent", "Lt", ["4"], False),
    ],
)
def test_a_required_node_affinity_decides_where_a_pod_fits(key, operator, values, fits):
    terms = [{"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]
    affinity = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    assert scheduling.fits({"affinity": {"nodeAffinity": affinity}}, LABELS, []) is fits
