"""threshcap count"""

import threshcap
from threshcap.cli.options import (
    Bias,
    Cert,
    Checkpoint,
    Degree,
    Estimate,
    Header,
    Jobs,
    Json,
    LeftOut,
    On,
    Part,
    Reply,
    Scheduler,
    Shape,
    TimeLimit,
    Weights,
)

__all__ = ["count"]


def count(
    arch: Shape = None,
    on: On = None,
    degree: Degree = 1,
    weights: Weights = "real",
    bias: Bias = True,
    label: LeftOut = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    checkpoint: Checkpoint = None,
    part: Part = None,
    scheduler: Scheduler = None,
    estimate: Estimate = False,
    cert: Cert = None,
    as_json: Json = False,
) -> Reply:
    """Count the functions of an architecture, exactly.

    \b
    Examples:
      threshcap count 8-1
      threshcap count 4-2-2-1 --cert count.jsonl.gz
      threshcap count --on examples/loans.csv --label approved
    """
    result = threshcap.count(
        arch,
        on=on,
        degree=degree,
        weights=weights,
        bias=bias,
        label=label or None,
        header=header,
        time_limit=time_limit,
        jobs=jobs,
        checkpoint=checkpoint,
        part=part,
        scheduler=scheduler,
        estimate=estimate,
        cert=cert,
    )
    return Reply(result, as_json, cert)
