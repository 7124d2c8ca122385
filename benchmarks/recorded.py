"""Facts and costs of offline plans, printed as JSON."""

import cProfile
import io
import json
import sys
from contextlib import redirect_stdout
from dataclasses import astuple
from functools import partial

from benchmarks.measure import inline
from benchmarks.subject import REFERENCE
from eks_components import Platform, cli, load_spec
from eks_components.facts import tokens
from eks_components.facts.durations import seconds_to_create
from eks_components.testing import estimate, plan, plan_spec

# What EKS itself makes one wait for: the cluster needs its key, nodes need the cluster, and CoreDNS needs
# nodes. Roles take less time than the key. The CNI could be installed while the nodes boot.
SHORTEST_CHAIN = (tokens.KMS_KEY, tokens.CLUSTER, tokens.NODE_GROUP, tokens.ADDON)
SUBNETS = {"ec2.getSubnet": {"vpcId": load_spec(REFERENCE).network.vpc_id}}


def chain() -> object:
    return estimate(plan_spec(REFERENCE)).seconds, sum(map(seconds_to_create, SHORTEST_CHAIN))


def calls(*specs: str) -> object:
    """How many function calls it takes to plan each spec."""

    def count(spec: str) -> int:
        profile = cProfile.Profile()
        # A plan runs in a thread of its own, so the count starts in there.
        plan(lambda: (profile.enable(), Platform("cluster", load_spec(spec))), lookups=SUBNETS)
        profile.disable()
        return sum(entry.callcount for entry in profile.getstats())

    count(specs[0])  # The first plan also imports.
    return list(map(count, specs))


def warm(command: str, small: str, spec: str) -> object:
    """What a command spends on each of two specs, once a first run has started it up."""

    def run(file: str) -> None:
        with redirect_stdout(io.StringIO()):
            if code := cli.run([command, file]):
                sys.exit(f"`{command} {file}` exited with {code}.")

    run(small)
    return [astuple(inline(partial(run, file))) for file in (small, spec)]


if __name__ == "__main__":
    facts = {fact.__name__: fact for fact in (calls, chain, warm)}
    print(json.dumps(facts[sys.argv[1]](*sys.argv[2:])))
