"""Adds this release's snapshots: `python -m tests.snapshots`. It never touches one that exists."""

import shutil
import tomllib

from eks_components.sandbox import Sandbox
from tests.snapshots.stored import RELEASES, ROOT, Stored

version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
project = RELEASES / version
(project / "stacks").mkdir(parents=True, exist_ok=True)
for name in ("Pulumi.yaml", "stacks/__main__.py"):
    if not (project / name).exists():
        shutil.copyfile(ROOT / name, project / name)

for config in sorted((ROOT / "stacks").glob("Pulumi.*.yaml")):
    snapshot = Stored(project, config.name.split(".")[1])
    if snapshot.file.exists():
        print(f"{snapshot.file.relative_to(ROOT)} exists, and is kept.")
        continue
    shutil.copyfile(config, project / "stacks" / config.name)
    with Sandbox() as sandbox:
        snapshot.take(sandbox)
    print(f"Added {snapshot.file.relative_to(ROOT)}.", flush=True)
