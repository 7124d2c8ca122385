"""`eks-components init`, and what a command says when its extra is missing."""

import runpy

import pytest
from ruamel.yaml import YAML

from eks_components.cli import init, run
from eks_components.facts import installation

FILES = [
    "Pulumi.dev.yaml",
    "Pulumi.prod.yaml",
    "Pulumi.yaml",
    "__main__.py",
    "base.yaml",
    "requirements.txt",
    "test_cluster.py",
]


def contents(directory):
    return {path.name: path.is_file() and path.read_text() for path in directory.iterdir()}


def refusal(directory, capsys):
    assert run(["init", str(directory)]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("directory", "name"),
    [
        ("shop", "shop"),
        ("new/My Shop: #1", "My-Shop-1"),
        ("1.30", "1.30"),
        ("true", "true"),
        ("aws", "aws-cluster"),
        ("集群", "cluster"),
    ],
)
def test_a_new_project_is_named_for_its_directory_and_passes_its_own_test(tmp_path, directory, name):
    project = tmp_path / directory
    init.command(project)
    assert sorted(contents(project)) == FILES
    assert YAML().load(project / "Pulumi.yaml")["name"] == name
    tests = runpy.run_path(str(project / "test_cluster.py"))
    tests["test_the_dev_stack_has_nodes_and_passes_the_policies"]()
    tests["test_the_prod_stack_keeps_three_nodes_and_passes_the_policies"]()


def test_other_files_in_the_directory_are_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    init.command(tmp_path)
    assert contents(tmp_path)["README.md"] == "mine"


@pytest.mark.parametrize("taken", [*FILES, "Pulumi.yml"])
def test_nothing_is_written_if_one_file_exists(tmp_path, capsys, taken):
    (tmp_path / taken).write_text("mine")
    assert f"already has {taken}" in refusal(tmp_path, capsys)
    assert contents(tmp_path) == {taken: "mine"}


def test_a_dangling_link_is_not_written_through(tmp_path, capsys):
    (tmp_path / "__main__.py").symlink_to(tmp_path / "elsewhere")
    assert "already has __main__.py" in refusal(tmp_path, capsys)
    assert list(contents(tmp_path)) == ["__main__.py"]


def test_a_file_is_not_a_directory(tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    assert "cannot be written" in refusal(tmp_path / "file", capsys)
    assert contents(tmp_path) == {"file": "mine"}


@pytest.mark.parametrize(
    ("origin", "arguments"),
    [
        ({}, "'/path/to/a/clone[policy]'"),
        ({"url": "file:///a/b", "dir_info": {"editable": True}}, "--editable 'file:///a/b[policy]'"),
        ({"url": "file:///a/b.whl", "archive_info": {}}, "'eks-components[policy] @ file:///a/b.whl'"),
        (
            {"url": "file:///a/b", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}},
            "'eks-components[policy] @ git+file://localhost/a/b@c0ffee'",
        ),
        (
            {"url": "ssh://git@example.com/b", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}},
            "'eks-components[policy] @ git+ssh://git@example.com/b@c0ffee'",
        ),
    ],
)
def test_a_missing_extra_is_installed_from_where_the_library_came_from(monkeypatch, origin, arguments):
    monkeypatch.setattr(installation, "find_spec", lambda module: None)
    monkeypatch.setattr(installation, "_origin", lambda: origin)
    assert installation.missing_extra("policy").endswith(f"pip install {arguments}")


def test_a_new_project_refreshes_before_each_update(tmp_path):
    init.command(tmp_path)
    assert YAML().load(tmp_path / "Pulumi.yaml")["options"] == {"refresh": "always"}
