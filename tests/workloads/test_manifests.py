"""Workloads are read as people save them, and each object keeps its place."""

import json

import pytest

from eks_components.errors import InputError
from eks_components.rehearsal.workloads import manifests
from eks_components.rehearsal.workloads.manifests import read_manifests

TEXT = """\
# The shop.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hours, namespace: shop}
data: {opens: 12:30, since: 2024-01-02, sign: =, face: "\U0001f600", 80: http}
---
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec: {replicas: 2}
"""
BODIES = [
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "hours", "namespace": "shop"},
        "data": {"opens": "12:30", "since": "2024-01-02", "sign": "=", "face": "\U0001f600", "80": "http"},
    },
    {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "cart"}, "spec": {"replicas": 2}},
]
LIST = {"apiVersion": "v1", "kind": "List", "items": BODIES}
BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 10)}]\n" for old, new in zip("abcdefg", "bcdefgh", strict=True)
)


def saved(folder, content, name="apps.yaml"):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("---\n---", "\ufeff---"),
        json.dumps(LIST),
        json.dumps(LIST, indent="\t").encode("utf-16"),
        json.dumps(BODIES),
        "\n".join(json.dumps(body, indent=2) for body in BODIES),
    ],
    ids=["plain", "windows", "powershell", "joined", "list", "tabs", "array", "jq"],
)
def test_every_way_to_save_the_objects_gives_the_same_ones(tmp_path, content):
    assert [each.body for each in read_manifests(saved(tmp_path, content))] == BODIES


def test_an_object_keeps_its_file_and_line_also_in_a_list(tmp_path):
    plain = saved(tmp_path, TEXT)
    dump = saved(tmp_path, "apiVersion: v1\nkind: PodList\nitems:\n- metadata:\n    name: one\n", "x/b.YML")
    saved(tmp_path, "replicas: 3\n", "values.yaml")
    saved(tmp_path, "resources: [apps.yaml]\n", "kustomization.yaml")
    saved(tmp_path, b"\0\5\26\7", "._apps.yaml")
    assert list(map(str, read_manifests(tmp_path))) == [
        f"{plain}:3: ConfigMap hours",
        f"{plain}:9: Deployment cart",
        f"{dump}:4: Pod one",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "holds no Kubernetes object"),
        ("NAME   READY\ncart   1/1\n", "is not a Kubernetes object"),
        (TEXT.replace("kind: Deployment", "knd: Deployment"), r"yaml:9: .* no `kind`"),
        (TEXT.replace("spec:", "\tspec:"), "yaml:12: .* Use spaces"),
        (TEXT.replace("{name: cart}", "\n  name: {{ .Release.Name }}"), "yaml:12: .*helm template"),
        (TEXT.replace("{name: cart}", "cart"), "`metadata` is not a mapping"),
        (b"a: b\nc: caf\xe9\n", "yaml:2: is not text in UTF-8"),
        ("a: &a {b: *a}", "is not valid YAML"),
        ("[" * 210, "nest(ed|ing) "),
        (BOMB, "aliases stand for over 1,000,000 values"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, content, expected):
    with pytest.raises(InputError, match=expected):
        read_manifests(saved(tmp_path, content))


def test_a_folder_that_another_tool_must_render_first_is_refused(tmp_path):
    saved(tmp_path, "resources: [apps.yaml]\npatches: [{path: big.yaml}]\n", "k/kustomization.yaml")
    saved(tmp_path, "name: shop\n", "chart/Chart.yaml")
    saved(tmp_path, TEXT, "chart/templates/apps.yaml")
    for folder, expected in (
        ("k", "kubectl kustomize"),
        ("chart", "helm template"),
        ("no", "cannot be read"),
    ):
        with pytest.raises(InputError, match=expected):
            read_manifests(tmp_path / folder)


def test_the_size_limit_is_for_all_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(manifests, "MAX_BYTES", 2**20)
    for name in ("a.yaml", "b.yaml"):
        saved(tmp_path, "[" * 600_000, name)
    with pytest.raises(InputError, match="larger than 1 MiB"):
        read_manifests(tmp_path)
