"""Stand-ins for the services that providers call."""

from tests.services.claude import StandIn
from tests.services.server import Service
from tests.services.wire import Request

__all__ = ["Request", "Service", "StandIn"]
