"""The trusted code for certificates of the kind `inequality`."""

from .judge import Inequality

__all__ = ["Inequality"]
