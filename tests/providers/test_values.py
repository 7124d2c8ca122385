import pytest

from eks_components.sandbox.providers.plugin import Engine, ProviderError, Urn
from eks_components.sandbox.providers.values import UNKNOWN, Secret, decode, encode, format_path, parse_path


def test_values_survive_the_wire_and_whole_numbers_stay_whole():
    values = {"port": 443, "ratio": 0.5, "on": False, "none": None, "list": [UNKNOWN, {"a": "000000000000"}]}
    decoded = decode(encode(values))
    assert decoded == values
    assert isinstance(decoded["port"], int)


def test_a_secret_is_marked_on_the_way_out_and_bare_on_the_way_in():
    wire = encode({"password": Secret("hush")})
    assert wire["password"]["value"] == "hush"
    assert decode(wire) == {"password": "hush"}


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("scalingConfig.desiredSize", ("scalingConfig", "desiredSize")),
        ("taints[0].key", ("taints", 0, "key")),
        ('tags["kubernetes.io/role"]', ("tags", "kubernetes.io/role")),
        ('tags["say \\"hi\\""]', ("tags", 'say "hi"')),
    ],
)
def test_paths_are_written_and_read_as_the_engine_spells_them(text, path):
    assert (parse_path(text), format_path(path)) == (path, text)


def test_a_urn_gives_its_own_type_and_a_name_that_may_hold_colons():
    urn = Urn.parse("urn:pulumi:dev::p::x:index:Parent$aws:iam/role:Role::arn:aws:iam::1:role/a")
    assert urn == Urn("aws:iam/role:Role", "arn:aws:iam::1:role/a")


def test_work_in_flight_is_cancelled_when_the_engine_goes_and_finished_work_is_not():
    engine, cancelled = Engine({}, "/"), []
    with engine.cancelling(lambda: cancelled.append("finished")):
        pass
    with engine.cancelling(lambda: cancelled.append("running")):
        engine.leave()
    assert cancelled == ["running"]
    with pytest.raises(ProviderError, match="engine has exited"):
        engine.sleep(60)
