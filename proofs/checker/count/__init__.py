"""The trusted code for certificates of the kind `count`."""

from .judge import Count

__all__ = ["Count"]
