"""Adds this release's snapshots: `python -m tests.snapshots`. It never touches one that exists."""

import shutil

from eks_components.sandbox import Sandbox
from tests.snapshots.stored import THIS_RELEASE, Stored
from tests.support.repository import ROOT, STACKS, stack_file

(THIS_RELEASE / "stacks").mkdir(parents=True, exist_ok=True)
for name in ("Pulumi.yaml", "stacks/__main__.py"):
    if not (THIS_RELEASE / name).exists():
        shutil.copyfile(ROOT / name, THIS_RELEASE / name)

for stack in STACKS:
    snapshot = Stored(THIS_RELEASE, stack)
    if snapshot.file.exists():
        print(f"{snapshot.file.relative_to(ROOT)} exists, and is kept.")
        continue
    shutil.copyfile(stack_file(stack), stack_file(stack, THIS_RELEASE))
    with Sandbox() as sandbox:
        snapshot.take(sandbox)
    print(f"Added {snapshot.file.relative_to(ROOT)}.", flush=True)
