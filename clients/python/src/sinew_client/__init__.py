"""A client for the Sinew daemon, which simulates bone chains. Start with `connect`."""

from .client import Client, connect
from .errors import SinewError, SinewTimeoutError
from .rig import Rig, Step
from .skeleton import Bone
from .subscription import Frame, Subscription

__all__ = [
    "Bone",
    "Client",
    "Frame",
    "Rig",
    "SinewError",
    "SinewTimeoutError",
    "Step",
    "Subscription",
    "connect",
]
