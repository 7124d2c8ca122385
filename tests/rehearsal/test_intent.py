"""A rehearsal reads what is asked for from the spec or, with none, from the program's resources."""

from eks_components.facts import tokens
from eks_components.rehearsal.intent import Intent
from eks_components.rehearsal.snapshot import Snapshot
from eks_components.spec import ClusterSpec
from eks_components.testing import plan_spec
from tests.support.specs import role

OFFICE = "203.0.113.0/24"


def state(**settings):
    resources = plan_spec({"name_prefix": "a", "version": "1.35", **settings}).resources
    fields = ("urn", "type", "parent", "inputs", "outputs")
    return Snapshot([{name: getattr(each, name) for name in fields} for each in resources], [])


def edit(old, new):
    return Intent(None, (), old, old, new)


def cluster_name(snapshot):
    (cluster,) = snapshot.of_type(tokens.CLUSTER)
    return cluster["outputs"]["name"]


def test_only_a_rise_of_generation_asks_for_a_new_cluster():
    first, second = state(), state(generation=2)
    assert edit(first, second).raises_generation()
    assert not edit(first, first).raises_generation()
    assert not edit(second, first).raises_generation()


def test_only_an_edit_of_a_groups_size_asks_for_fewer_nodes():
    old = state(node_groups={"web": {"desired_size": 3}})
    new = state(node_groups={"web": {"desired_size": 1}, "jobs": {}})
    assert edit(old, new).edits_size("web") == 1
    assert edit(old, old).edits_size("web") is None
    assert edit(old, new).configured_size("web") == 3
    assert edit(old, new).new_groups() == {"jobs"}


def test_a_log_group_states_one_retention_for_its_own_cluster():
    new = state(logs={"retention_days": 7})
    intent, name = edit(new, new), cluster_name(new)
    assert intent.states_retention(name, 7)
    assert not intent.states_retention(name, 90)
    assert not intent.states_retention("another", 7)


def test_an_endpoint_that_was_limited_is_asked_open_only_to_the_listed_ranges():
    private, public = state(), state(endpoint={"public": True, "public_cidrs": [OFFICE]})
    assert edit(private, public).public_ranges(cluster_name(public), was_limited=False) == [OFFICE]
    assert edit(public, private).public_ranges(cluster_name(private), was_limited=True) == []


def test_removing_an_entry_asks_to_lock_out_only_its_principal():
    entries = {name: {"principal": role(name), "policies": ["View"]} for name in ("dev", "ops")}
    intent = edit(state(access_entries=entries), state(access_entries={"ops": entries["ops"]}))
    assert intent.edits_access(role("dev"), ends_aws_auth=False)
    assert not intent.edits_access(role("ops"), ends_aws_auth=False)


def test_a_row_that_goes_with_aws_auth_itself_is_no_wish_to_lock_anyone_out():
    both = {"auth_mode": "API_AND_CONFIG_MAP", "endpoint": {"public": True, "public_cidrs": [OFFICE]}}
    old = state(**both, aws_auth={"roles": [{"arn": role("dev"), "groups": ["dev"]}]})
    assert edit(old, state(**both)).edits_access(role("dev"), ends_aws_auth=False)
    assert not edit(old, state()).edits_access(role("dev"), ends_aws_auth=True)


def test_leaving_a_team_or_a_capability_asks_to_lose_access():
    def spec(**settings):
        return ClusterSpec(name="a", version="1.35", **settings)

    nothing, who = Snapshot([], []), role("pay")
    for settings in ({"teams": {"pay": {"principals": [who]}}}, {"capabilities": {"kro": {"role_arn": who}}}):
        earlier = [spec(**settings)]
        assert Intent(spec(), earlier, nothing, nothing, nothing).edits_access(who, False)
        assert not Intent(spec(**settings), earlier, nothing, nothing, nothing).edits_access(who, False)
