import re
from pathlib import Path

from eks_components import components
from eks_components.rehearsal.recovery.tasks import MADE_TWICE_WITH_NO_HARM, RECIPES
from tests.faults.calls import CALLS


def test_every_kind_that_the_library_makes_is_interrupted_and_can_be_recovered():
    source = "".join(path.read_text() for path in Path(components.__file__).parent.rglob("*.py"))
    classes = re.findall(r"\baws\.(\w+)\.([A-Z])(\w+)", source)
    made = {f"{module}/{first.lower()}{rest}" for module, first, rest in classes}
    made = {kind for kind in made if not re.search(r"(Result|Args|ArgsDict)$", kind)}
    assert made == set(CALLS)
    assert made <= RECIPES.keys() | MADE_TWICE_WITH_NO_HARM
