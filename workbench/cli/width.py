"""threshcap width"""

import threshcap
from threshcap.cli.options import (
    Bias,
    Cert,
    Degree,
    Header,
    Json,
    Label,
    Negative,
    NetworkExport,
    Output,
    Plot,
    Positive,
    Reply,
    Source,
    TimeLimit,
    Weights,
    notes_shown,
)

__all__ = ["width"]


def width(
    source: Source,
    degree: Degree = 1,
    weights: Weights = "real",
    bias: Bias = True,
    output: Output = None,
    label: Label = None,
    positive: Positive = None,
    negative: Negative = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    cert: Cert = None,
    export: NetworkExport = None,
    plot: Plot = None,
    as_json: Json = False,
) -> Reply:
    """Find the least width of one hidden layer.

    \b
    Example:
      threshcap width parity:5 --cert width.jsonl.gz
    """
    with notes_shown():
        result = threshcap.width(
            source,
            degree=degree,
            weights=weights,
            bias=bias,
            output=output,
            label=label or None,
            positive=positive,
            negative=negative,
            header=header,
            time_limit=time_limit,
            cert=cert,
            export=export,
            plot=plot,
        )
    return Reply(result, as_json, cert)
