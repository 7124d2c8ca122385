"""The renderings in golden/ are for review. A change to one rolls users' nodes when they upgrade.

To write them again: UPDATE_GOLDEN=1 .venv/bin/pytest tests/user_data
"""

from pathlib import Path

import pytest

from tests.spec.support import assert_current
from tests.user_data.support import IPV6, WAYS, rendered

GOLDEN = Path(__file__).parent / "golden"
COMMON = {
    "labels": {"tier": "web", "example.com/fast": "yes"},
    "taints": [
        {"key": "dedicated", "value": "web", "effect": "NO_SCHEDULE"},
        {"key": "a", "effect": "NoExecute"},
    ],
}
SCRIPT = {"pre_script": "#!/bin/bash\necho before\n"}
ALWAYS = {
    "al2023": {**SCRIPT, "max_pods": 50, "kubelet": {"args": ["--v=2"], "config": {"podPidsLimit": 99}}},
    "al2": SCRIPT,
    "bottlerocket": {"max_pods": 50, "bottlerocket_settings": {"motd": "hi", "kernel": {"lockdown": "none"}}},
    "windows": {"pre_script": "Write-Host before"},
}
OURS_TO_CALL = {
    "max_pods": 50,
    "kubelet": {"args": ["--eviction-hard=memory.available<5%"]},
    "post_script": "echo after",
}


def settings(os, way):
    return COMMON | ALWAYS[os] | (OURS_TO_CALL if os in ("al2", "windows") and way != "managed" else {})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("os", ALWAYS)
def test_the_committed_rendering_is_current(os, way):
    assert_current(GOLDEN / f"{os}-{way}.txt", rendered(os, way, **settings(os, way)))


@pytest.mark.parametrize("os", ["al2023", "al2", "bottlerocket"])
def test_the_committed_ipv6_rendering_is_current(os):
    assert_current(GOLDEN / f"{os}-ipv6.txt", rendered(os, cluster=IPV6))


def backwards(value):
    return {key: backwards(value[key]) for key in reversed(value)} if isinstance(value, dict) else value


@pytest.mark.parametrize("os", ALWAYS)
def test_reordering_keys_or_taints_changes_no_byte(os):
    written = settings(os, "self-managed")
    reordered = backwards(written) | {"taints": written["taints"][::-1]}

    assert rendered(os, **reordered) == rendered(os, **written)
