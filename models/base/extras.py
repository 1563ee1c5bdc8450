"""Libraries that only some commands need, and that are installed on request."""

from importlib import import_module
from types import ModuleType

from threshcap.models.base.errors import InputError

__all__ = ["import_extra"]


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra supplies it. `purpose` reads like "plotting"."""
    try:
        return import_module(module)
    except ImportError as error:
        advice = f'run pip install ".[{extra}]" in the threshcap checkout'
        raise InputError(f"{purpose} needs {module.partition('.')[0]}; {advice}") from error
