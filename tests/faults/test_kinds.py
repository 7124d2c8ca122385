import re
from pathlib import Path

from eks_components import components
from tests.faults.calls import CALLS
from tests.faults.runbook import NEED_NO_COMMAND, with_commands


def test_every_kind_that_the_library_makes_is_interrupted_and_is_in_the_manual():
    source = "".join(path.read_text() for path in Path(components.__file__).parent.rglob("*.py"))
    classes = re.findall(r"\baws\.(\w+)\.([A-Z])(\w+)", source)
    made = {f"{module}/{first.lower()}{rest}" for module, first, rest in classes}
    made = {kind for kind in made if not re.search(r"(Result|Args|ArgsDict)$", kind)}
    assert made == set(CALLS)
    assert sorted([*with_commands(made), *NEED_NO_COMMAND]) == sorted(made)
