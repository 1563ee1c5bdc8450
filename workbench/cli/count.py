"""threshcap count"""

from typing import Unpack

import threshcap
from threshcap.api.shared.options import CountOptions
from threshcap.cli.options import Json, On, Reply, Shape

__all__ = ["count"]


def count(
    arch: Shape = None, on: On = None, as_json: Json = False, **options: Unpack[CountOptions]
) -> Reply:
    """Count the functions of an architecture, exactly.

    \b
    Examples:
      threshcap count 8-1
      threshcap count 4-2-2-1 --cert count.jsonl.gz
      threshcap count 3-1-1 --skip
      threshcap count --on examples/loans.csv --label approved
    """
    result = threshcap.count(arch, on=on, **options)
    return Reply(result, as_json, options.get("cert"))
