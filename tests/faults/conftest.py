import pytest

from tests.faults.killing import Victim


@pytest.fixture
def victim(sandbox, record_property):
    """Makes a stack whose engine can be killed. The counts go to the test's output and its JUnit report."""
    made = []

    def make(**options):
        made.append(Victim(sandbox, sandbox.stack(**options)))
        return made[-1]

    yield make
    counts = {"kills": sum(each.kills for each in made), "interruptions": sum(len(each.hit) for each in made)}
    print(counts)
    for name, count in counts.items():
        record_property(name, count)
