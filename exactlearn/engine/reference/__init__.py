"""Plain enumeration: the twin of the fast path, with which it shares no code."""

from .walk import ImproperLaw, joint_law

__all__ = ["ImproperLaw", "joint_law"]
