"""The trusted code for certificates of the kind `realizability`."""

from .judge import Realizability

__all__ = ["Realizability"]
