"""The trusted base: it checks certificates with the standard library and exact arithmetic.

The folder stands alone. Copy it anywhere and run `python -m checker CERTIFICATE` beside it.
"""

from .core import FORMAT, VERSION, Report, check_file, check_steps
from .fields import Unreadable

__all__ = ["FORMAT", "VERSION", "Report", "Unreadable", "check_file", "check_steps"]
