"""A client for the Sinew daemon, which simulates bone chains. Start with `connect`."""

from .client import Client, connect
from .errors import SinewError, SinewTimeoutError
from .rig import Pin, Rig, Step, StepRequest
from .skeleton import Bone
from .subscription import Frame, Subscription
from .world import World

__all__ = [
    "Bone",
    "Client",
    "Frame",
    "Pin",
    "Rig",
    "SinewError",
    "SinewTimeoutError",
    "Step",
    "StepRequest",
    "Subscription",
    "World",
    "connect",
]
