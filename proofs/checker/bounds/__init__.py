"""The trusted code for certificates of the kind `bounds`."""

from .judge import Bounds

__all__ = ["Bounds"]
