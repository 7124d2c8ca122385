"""A secret in any text setting is kept or refused, and is never shown."""

import json

import pulumi
import pytest

from eks_components import ClusterSpec, parse_spec
from eks_components.errors import dotted_key
from eks_components.spec.error import SpecError
from eks_components.spec.secret_settings import setting_at
from eks_components.testing import plan
from tests.secrets.offline import KEY, configure, deploy, inputs
from tests.secrets.support import BASE, canary, decoded, put, spec_around, text_settings

EVERY = list(text_settings())
KEPT = [path for path in EVERY if setting_at(ClusterSpec, path).keeps_secrets]
REFUSED = [path for path in EVERY if path not in KEPT]
# One place for each field of each model. The other places of a shared model are for `make soak`.
FIRST = {(s.model, s.name): path for path in reversed(KEPT) if (s := setting_at(ClusterSpec, path))}.values()
PLACES = [pytest.param(p, id=dotted_key(p), marks=[] if p in FIRST else [pytest.mark.soak]) for p in KEPT]


def as_output(data, path, value):
    return lambda: ClusterSpec(**put(data, path, pulumi.Output.secret(value)))


def test_the_walk_finds_both_kinds_of_setting():
    assert {("node_groups", "k", "pre_script"), ("addons", "coredns", "values", "k")} <= set(KEPT)
    assert {("name",), ("node_groups", "k", "os"), ("network", "subnet_ids", 0)} <= set(REFUSED)


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.long
def test_a_secret_reaches_the_provider_and_is_shown_nowhere(path, watched, tmp_path):
    data, (value, sign) = spec_around(path), canary(path)
    plain = watched.plan(lambda: deploy(parse_spec(put(data, path, value))))
    assert sign in watched.shown(), "The search would not find this value."

    for make in (configure(tmp_path, put(data, path, value), [path]), as_output(data, path, value)):
        result = watched.plan(lambda make=make: deploy(make()))

        assert sign not in watched.shown()
        assert inputs(result) == inputs(plain)


def refusal(make):
    def program():
        # Awaits the Outputs, which are judged as they resolve.
        pulumi.export("spec", make().model_dump(warnings=False))

    with pytest.raises(SpecError) as caught:
        plan(program)
    return caught.value


@pytest.mark.long
def test_a_secret_that_cannot_be_kept_is_refused_and_not_printed(watched, tmp_path):
    for path in REFUSED:
        value, sign = canary(path)
        in_config = refusal(configure(tmp_path, put(BASE, path, value), [path]))
        fixes = [p.message for p in in_config.problems if p.path == path]

        assert any("--plaintext" in fix for fix in fixes), path
        assert sign not in f"{in_config}{refusal(as_output(BASE, path, value))}", path


@pytest.mark.parametrize("spoil", ["{} \0'é\"\n" * 40, "{}/8 \0"], ids=["long", "short"])
@pytest.mark.long
def test_a_secret_that_fails_a_check_is_not_printed(spoil, watched, tmp_path):
    errors = []
    for path in FIRST:
        data, (value, sign) = spec_around(path), canary(path)
        value = spoil.replace("{}", value)
        for make in (configure(tmp_path, put(data, path, value), [path]), as_output(data, path, value)):
            try:
                plan(lambda make=make: pulumi.export("spec", make().model_dump(warnings=False)))
            except SpecError as error:
                errors.append((sign[:8], str(error)))

    assert len(errors) > len(FIRST)
    assert [error for sign, error in errors if sign in decoded(error)] == []


@pytest.mark.parametrize("path", KEPT, ids=dotted_key)
def test_a_secure_value_of_a_stack_file_gets_a_placeholder_that_suits_its_setting(path):
    written = put(spec_around(path), path, {"secure": "v1:ciphertext"})

    assert "ciphertext" not in parse_spec(json.dumps({"config": {KEY: written}})).model_dump_json()
