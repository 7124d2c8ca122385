"""Lists and mappings that narrow access. Deleting the last item of one must not open everything."""

from eks_components.errors import Problem
from eks_components.spec.access import AccessPolicySpec, OidcLoginSpec
from eks_components.spec.base import Settings
from eks_components.spec.checks.common import Checks, Found
from eks_components.spec.network import EndpointSpec

checks = Checks()


def _written_but_empty(model: Settings, name: str, effect: str, ways: str) -> Found:
    if name in model.model_fields_set and not getattr(model, name):
        yield Problem((name,), f"is empty, which would {effect}. {ways} If you mean that, remove the key.")


@checks.of(AccessPolicySpec)
def namespaces_are_not_empty(policy: AccessPolicySpec) -> Found:
    effect = "apply the policy to the whole cluster"
    return _written_but_empty(policy, "namespaces", effect, "List a namespace, or remove the policy.")


@checks.of(EndpointSpec)
def public_ranges_are_not_empty(endpoint: EndpointSpec) -> Found:
    if endpoint.public:
        effect = "open the endpoint to everyone"
        yield from _written_but_empty(
            endpoint, "public_cidrs", effect, "List a range, or set `public: false`."
        )


@checks.of(OidcLoginSpec)
def required_claims_are_not_empty(login: OidcLoginSpec) -> Found:
    effect = "admit every user of the issuer"
    return _written_but_empty(login, "required_claims", effect, "Name a claim, or remove the login.")
