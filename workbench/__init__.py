"""Exact, certified answers about threshold neural networks.

>>> import threshcap
>>> threshcap.realize("a ^ b").verdict, threshcap.realize("a ^ b", arch="2-2-1").verdict
('no', 'yes')
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threshcap.api.counting import CountResult, count
    from threshcap.api.proving import ProveResult, prove
    from threshcap.api.realizing import RealizeResult, realize
    from threshcap.api.results import UnknownVerdict
    from threshcap.api.verifying import VerifyResult, verify
    from threshcap.models.errors import InputError
    from threshcap.models.evidence import Witness
    from threshcap.models.network import Network
    from threshcap.models.units import Unit

__all__ = [
    "CountResult",
    "InputError",
    "Network",
    "ProveResult",
    "RealizeResult",
    "Unit",
    "UnknownVerdict",
    "VerifyResult",
    "Witness",
    "count",
    "prove",
    "realize",
    "verify",
]

# Names load on first use, so that `verify` and `--help` do not wait for NumPy.
_HOMES = {
    "CountResult": "api.counting",
    "InputError": "models.errors",
    "Network": "models.network",
    "ProveResult": "api.proving",
    "RealizeResult": "api.realizing",
    "Unit": "models.units",
    "UnknownVerdict": "api.results",
    "VerifyResult": "api.verifying",
    "Witness": "models.evidence",
    "count": "api.counting",
    "prove": "api.proving",
    "realize": "api.realizing",
    "verify": "api.verifying",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'threshcap' has no attribute {name!r}")
        return getattr(import_module(f"threshcap.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
