"""The groups of options that `synthesize` takes."""

from threshcap.api.shared.options import (
    CertOption,
    GateOptions,
    LabelOptions,
    NetworkExport,
    PlotOption,
    TimeOption,
)


class SynthesizeOptions(
    GateOptions, LabelOptions, TimeOption, CertOption, NetworkExport, PlotOption
): ...
