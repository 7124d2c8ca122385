"""The user's cache of what the SDK says."""

from eks_components.sandbox.providers.aws import sdk
from eks_components.sandbox.providers.aws.members import Members

GROUP = "aws:eks/nodeGroup:NodeGroup"


def test_a_later_sandbox_gets_the_same_answer_without_the_sdk(tmp_path, monkeypatch):
    fresh = sdk.member(GROUP)
    assert Members(tmp_path).get(GROUP) == fresh
    monkeypatch.delattr(sdk, "member")
    assert Members(tmp_path).get(GROUP) == fresh
    assert fresh.properties["scalingConfig"].properties["minSize"].kind == "number"


def test_a_type_that_holds_itself_is_kept_too(tmp_path):
    rule = Members(tmp_path).get("aws:wafv2/ruleGroup:RuleGroup").properties["rules"].element
    statement = rule.properties["statement"].properties
    assert statement["notStatement"].properties["statements"].element.properties is statement
