"""The policy pack. The same rules run under the Pulumi engine (`engine`) and offline (`check`)."""

from eks_components.policy.config import load_config
from eks_components.policy.offline import Violation, check
from eks_components.policy.rules import RULES
from eks_components.policy.stack import Node

__all__ = ["RULES", "Node", "Violation", "check", "load_config"]
