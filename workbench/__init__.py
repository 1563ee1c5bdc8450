"""Exact, certified answers about threshold neural networks.

>>> import threshcap
>>> threshcap.realize("a ^ b").verdict, threshcap.realize("a ^ b", arch="2-2-1").verdict
('no', 'yes')
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threshcap.api.bounding import BoundsResult, bounds
    from threshcap.api.building import GadgetResult, gadget
    from threshcap.api.comparing import CompareResult, compare
    from threshcap.api.counting import CountResult, count
    from threshcap.api.dividing import RegionsResult, regions
    from threshcap.api.listing import functions
    from threshcap.api.narrowing import WidthResult, width
    from threshcap.api.optimizing import OptimizeResult, optimize
    from threshcap.api.proving import Induction, ProveResult, prove
    from threshcap.api.realized import RealizeResult
    from threshcap.api.realizing import realize
    from threshcap.api.results import UnknownVerdict
    from threshcap.api.reviewing import PaperResult, paper
    from threshcap.api.surveying import CensusResult, census
    from threshcap.api.verifying import VerifyResult, verify
    from threshcap.models.errors import InputError
    from threshcap.models.evidence import Witness
    from threshcap.models.graphs import convolution
    from threshcap.models.network import Network
    from threshcap.models.units import Unit

__all__ = [
    "BoundsResult",
    "CensusResult",
    "CompareResult",
    "CountResult",
    "GadgetResult",
    "Induction",
    "InputError",
    "Network",
    "OptimizeResult",
    "PaperResult",
    "ProveResult",
    "RealizeResult",
    "RegionsResult",
    "Unit",
    "UnknownVerdict",
    "VerifyResult",
    "WidthResult",
    "Witness",
    "bounds",
    "census",
    "compare",
    "convolution",
    "count",
    "functions",
    "gadget",
    "optimize",
    "paper",
    "prove",
    "realize",
    "regions",
    "verify",
    "width",
]

# Names load on first use, so that `verify` and `--help` do not wait for NumPy.
_HOMES = {
    "BoundsResult": "api.bounding",
    "CensusResult": "api.surveying",
    "CompareResult": "api.comparing",
    "CountResult": "api.counting",
    "GadgetResult": "api.building",
    "Induction": "api.proving",
    "InputError": "models.errors",
    "Network": "models.network",
    "OptimizeResult": "api.optimizing",
    "PaperResult": "api.reviewing",
    "ProveResult": "api.proving",
    "RealizeResult": "api.realized",
    "RegionsResult": "api.dividing",
    "Unit": "models.units",
    "UnknownVerdict": "api.results",
    "VerifyResult": "api.verifying",
    "WidthResult": "api.narrowing",
    "Witness": "models.evidence",
    "bounds": "api.bounding",
    "census": "api.surveying",
    "compare": "api.comparing",
    "convolution": "models.graphs",
    "count": "api.counting",
    "functions": "api.listing",
    "gadget": "api.building",
    "optimize": "api.optimizing",
    "paper": "api.reviewing",
    "prove": "api.proving",
    "realize": "api.realizing",
    "regions": "api.dividing",
    "verify": "api.verifying",
    "width": "api.narrowing",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'threshcap' has no attribute {name!r}")
        return getattr(import_module(f"threshcap.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
