import pytest

from eks_components import SpecError, parse_spec
from tests.support.specs import role

HEAD = 'name: demo\nversion: "1.35"\n'
# Each ends where the setting goes.
PLACES = {
    "namespaces": f"access_entries:\n  dev:\n    principal: {role('dev')}\n"
    "    policies:\n    - name: Admin\n      ",
    "public_cidrs": "endpoint:\n  public: true\n  ",
    "required_claims": "oidc_login:\n  sso:\n    issuer_url: https://sso.example\n    client_id: k8s\n    ",
}


@pytest.mark.parametrize("key", PLACES)
@pytest.mark.parametrize("has_brackets", [True, False])
def test_deleting_the_last_item_of_what_narrows_access_is_refused(key, has_brackets):
    empty = ("{}" if key == "required_claims" else "[]") if has_brackets else ""
    with pytest.raises(SpecError, match=f"{key}: is empty, which would .* remove the key"):
        parse_spec(f"{HEAD}{PLACES[key]}{key}: {empty}\n")


@pytest.mark.parametrize("key", PLACES)
def test_with_the_key_removed_the_spec_loads_and_so_does_its_full_dump(key):
    spec = parse_spec(HEAD + PLACES[key])
    assert parse_spec(spec.model_dump()).model_dump() == spec.model_dump()


def test_a_closed_endpoint_may_have_no_ranges():
    assert not parse_spec(HEAD + "endpoint: {public: false, public_cidrs: []}").endpoint.public
