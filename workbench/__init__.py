"""Exact, certified answers about threshold neural networks.

>>> import threshcap
>>> threshcap.realize("a ^ b").verdict, threshcap.realize("a ^ b", arch="2-2-1").verdict
('no', 'yes')
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threshcap.api.bounds import BoundsResult, bounds
    from threshcap.api.census import CensusResult, census
    from threshcap.api.compare import CompareResult, compare
    from threshcap.api.count import CountResult, count
    from threshcap.api.extremum import maximize, minimize
    from threshcap.api.extremum_result import ExtremumResult
    from threshcap.api.functions import functions
    from threshcap.api.gadget import GadgetResult, gadget
    from threshcap.api.optimize import OptimizeResult, optimize
    from threshcap.api.paper import PaperResult, paper
    from threshcap.api.prove import Induction, ProveResult, prove
    from threshcap.api.realize import realize
    from threshcap.api.realize_result import RealizeResult
    from threshcap.api.regions import RegionsResult, regions
    from threshcap.api.shared.results import UnknownVerdict
    from threshcap.api.storage import StorageResult, storage
    from threshcap.api.synthesize import SynthesisResult, synthesize
    from threshcap.api.vcdim import VcdimResult, vcdim
    from threshcap.api.verify import VerifyResult, verify
    from threshcap.api.width import WidthResult, width
    from threshcap.models.base.errors import InputError
    from threshcap.models.evidence import Witness
    from threshcap.models.graphs.convolution import convolution
    from threshcap.models.graphs.unroll import unroll
    from threshcap.models.network import Network
    from threshcap.models.units import Unit

__all__ = [
    "BoundsResult",
    "CensusResult",
    "CompareResult",
    "CountResult",
    "ExtremumResult",
    "GadgetResult",
    "Induction",
    "InputError",
    "Network",
    "OptimizeResult",
    "PaperResult",
    "ProveResult",
    "RealizeResult",
    "RegionsResult",
    "StorageResult",
    "SynthesisResult",
    "Unit",
    "UnknownVerdict",
    "VcdimResult",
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
    "maximize",
    "minimize",
    "optimize",
    "paper",
    "prove",
    "realize",
    "regions",
    "storage",
    "synthesize",
    "unroll",
    "vcdim",
    "verify",
    "width",
]

# Names load on first use, so that `verify` and `--help` do not wait for NumPy.
_HOMES = {
    "BoundsResult": "api.bounds",
    "CensusResult": "api.census",
    "CompareResult": "api.compare",
    "CountResult": "api.count",
    "ExtremumResult": "api.extremum_result",
    "GadgetResult": "api.gadget",
    "Induction": "api.prove",
    "InputError": "models.base.errors",
    "Network": "models.network",
    "OptimizeResult": "api.optimize",
    "PaperResult": "api.paper",
    "ProveResult": "api.prove",
    "RealizeResult": "api.realize_result",
    "RegionsResult": "api.regions",
    "StorageResult": "api.storage",
    "SynthesisResult": "api.synthesize",
    "Unit": "models.units",
    "UnknownVerdict": "api.shared.results",
    "VcdimResult": "api.vcdim",
    "VerifyResult": "api.verify",
    "WidthResult": "api.width",
    "Witness": "models.evidence",
    "bounds": "api.bounds",
    "census": "api.census",
    "compare": "api.compare",
    "convolution": "models.graphs.convolution",
    "count": "api.count",
    "functions": "api.functions",
    "gadget": "api.gadget",
    "maximize": "api.extremum",
    "minimize": "api.extremum",
    "optimize": "api.optimize",
    "paper": "api.paper",
    "prove": "api.prove",
    "realize": "api.realize",
    "regions": "api.regions",
    "synthesize": "api.synthesize",
    "unroll": "models.graphs.unroll",
    "storage": "api.storage",
    "vcdim": "api.vcdim",
    "verify": "api.verify",
    "width": "api.width",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'threshcap' has no attribute {name!r}")
        return getattr(import_module(f"threshcap.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
