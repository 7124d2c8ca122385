"""With no spec, a rehearsal reads what is asked for from the program's resources."""

from eks_components.rehearsal.intent import Intent
from eks_components.rehearsal.snapshot import Snapshot
from eks_components.testing import plan_spec


def state(**settings):
    resources = plan_spec({"name_prefix": "a", "version": "1.35", **settings}).resources
    fields = ("urn", "type", "parent", "inputs", "outputs")
    return Snapshot([{name: getattr(each, name) for name in fields} for each in resources], [])


def test_a_rise_of_generation_and_an_edit_of_a_size_are_read_from_the_resources():
    old = state(node_groups={"web": {"desired_size": 3}})
    new = state(node_groups={"web": {"desired_size": 1}}, generation=2)
    edited, unchanged = Intent(None, (), old, old, new), Intent(None, (), old, old, old)
    assert (edited.raises_generation(), edited.edits_size("web")) == (True, 1)
    assert (unchanged.raises_generation(), unchanged.edits_size("web")) == (False, None)
