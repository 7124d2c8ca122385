"""The gateway has every handler, and each is named after a real call."""

import pkgutil
from importlib import import_module

import botocore.session
from botocore import xform_name

from eks_components.sandbox import cloud
from eks_components.sandbox.cloud.app.routes import ALL
from eks_components.sandbox.cloud.base.wire import MODELS


def test_no_modules_routes_are_left_out_or_hidden_by_anothers():
    modules = [
        import_module(each.name) for each in pkgutil.walk_packages(cloud.__path__, f"{cloud.__name__}.")
    ]
    served = [
        pair for module in modules if hasattr(module, "ROUTES") for pair in module.ROUTES.handlers.items()
    ]
    assert len(served) > 100
    assert [key for key, handler in served if ALL.handlers.get(key) is not handler] == []


def test_every_route_is_a_call_that_aws_has():
    session = botocore.session.get_session()
    models = {
        service: session.get_service_model(MODELS.get(service, service))
        for service in {key[0] for key in ALL.handlers}
    }
    known = {
        (service, xform_name(name)) for service, model in models.items() for name in model.operation_names
    }
    assert ALL.handlers.keys() - known == set()
