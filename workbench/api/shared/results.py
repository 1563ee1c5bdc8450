"""What all results share."""

from dataclasses import dataclass
from typing import Any, Literal

__all__ = ["Basis", "NothingToWrite", "Result", "UnknownVerdict", "Verdict"]

Verdict = Literal["yes", "no", "unknown"]
Basis = Literal["certified", "computed", "cited", "sampled"]


class UnknownVerdict(ValueError):
    """A result whose verdict is unknown was used as true or false."""


class NothingToWrite(UserWarning):
    """A file was asked for, but the answer has nothing to put in it."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """A verdict and what it rests on. `str(result)` is what the command line prints.

    `basis` is "certified" if the checker accepted evidence, "computed" for exact arithmetic with
    no certificate, "cited" if it rests on a published value, "sampled" for a statistical estimate,
    and None for unknown. `reason` explains an unknown, or a rejection. A result is true for yes,
    false for no, and otherwise raises `UnknownVerdict`.
    """

    verdict: Verdict
    basis: Basis | None
    reason: str | None = None

    def __bool__(self) -> bool:
        if self.verdict == "unknown":
            raise UnknownVerdict(
                f"the verdict is unknown, so neither true nor false: {self.reason}"
            )
        return self.verdict == "yes"

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"verdict": self.verdict, "basis": self.basis, "reason": self.reason}

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        from html import escape

        return f'<pre style="white-space: pre; overflow-x: auto">{escape(str(self))}</pre>'
