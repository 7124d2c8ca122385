"""A life is plain data: a first spec, the applications on it, and the steps that follow. A seed gives one."""

from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from random import Random

from eks_components.spec import SpecError, parse_spec
from tests.faults import edits as basic
from tests.soak import edits
from tests.support.specs import edited

# The share of the steps that have each event. A step has a kill or an error, never both.
REFUSALS, KILLS, ERRORS = 0.1, 0.25, 0.3


@dataclass(frozen=True)
class Step:
    """One deploy."""

    seed: str
    """It chooses the particulars of the events."""
    edits: dict[str, dict]
    """Patches of the spec, by name."""
    events: list[str] = field(default_factory=list)
    """`drift` and `refusal` come before the deploy. A `kill` or an `error` interrupts it."""

    def applied_to(self, spec):
        return reduce(edited, self.edits.values(), spec)

    def without(self, *names):
        kept = {name: patch for name, patch in self.edits.items() if name not in names}
        return replace(self, edits=kept, events=[event for event in self.events if event not in names])


@dataclass(frozen=True)
class Life:
    spec: dict
    applications: list[dict]
    steps: list[Step]

    def specs(self):
        """The first one, and that after each step."""
        found = [self.spec]
        for step in self.steps:
            found.append(step.applied_to(found[-1]))
        return found

    def from_step(self, number):
        """The rest of it, on a cluster that is made as the steps before would have left it."""
        return replace(self, spec=self.specs()[number], steps=self.steps[number:])

    def dump(self):
        return asdict(self)

    @classmethod
    def load(cls, data):
        return cls(data["spec"], data["applications"], [Step(**step) for step in data["steps"]])


def meaning(spec):
    """The settings with their defaults filled in, or None if the spec is refused."""
    try:
        return parse_spec(spec).model_dump()
    except SpecError:
        return None


def effective(step, spec):
    """The edits without which the step would deploy other settings. Only these are counted."""
    deployed = meaning(step.applied_to(spec))
    return [name for name in step.edits if meaning(step.without(name).applied_to(spec)) != deployed]


def generate(seed, steps, most_edits):
    """A step has from half of `most_edits` to all of them."""
    random = Random(seed)
    first = spec = basic.first_spec(random)
    made = []
    for number in range(steps):
        step = Step(f"{seed}-{number}", {}, _events(random))
        made.append(_with_edits(step, spec, random.randint((most_edits + 1) // 2, most_edits), random))
        spec = made[-1].applied_to(spec)
    return Life(first, basic.applications(random), made)


def _events(random):
    trouble = random.choices([["kill"], ["error"], []], [KILLS, ERRORS, 1 - KILLS - ERRORS])[0]
    return ["drift", *(["refusal"] if random.random() < REFUSALS else []), *trouble]


def _with_edits(step, spec, count, random):
    """Each changes the spec, keeps it valid, and leaves the settings of the others alone."""
    now, taken = spec, []
    settings = meaning(now)
    for edit in random.sample(edits.ALL, len(edits.ALL)):
        patch = None if edit.__name__ in step.edits else edit(random, now)
        if not patch or any(_overlap(path, other) for path in _paths(patch) for other in taken):
            continue
        if edits.is_stopped_by_design(spec, edited(now, patch)):
            continue
        if (after := meaning(edited(now, patch))) not in (None, settings):
            step = replace(step, edits=step.edits | {edit.__name__: patch})
            now, settings, taken = edited(now, patch), after, [*taken, *_paths(patch)]
        if len(step.edits) == count:
            break
    return step


def _paths(patch):
    for key, value in patch.items():
        inner = _paths(value) if value and isinstance(value, dict) else [()]
        yield from ((key, *rest) for rest in inner)


def _overlap(path, other):
    return path[: len(other)] == other[: len(path)]
