"""threshcap width"""

from typing import Unpack

import threshcap
from threshcap.api.shared.options import WidthOptions
from threshcap.cli.options import Json, Reply, Source

__all__ = ["width"]


def width(source: Source, as_json: Json = False, **options: Unpack[WidthOptions]) -> Reply:
    """Find the least width of one hidden layer.

    \b
    Example:
      threshcap width parity:5 --cert width.jsonl.gz
    """
    result = threshcap.width(source, **options)
    return Reply(result, as_json, options.get("cert"))
