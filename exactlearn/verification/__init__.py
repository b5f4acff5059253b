"""`verify` and `evidence`: each step by its own rule's check, and each theorem by other means too."""

from .audit import evidence

__all__ = ["evidence"]
