"""Is this certificate valid, and is it about this input?"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import VerifyOptions
from threshcap.api.shared.results import Result
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.base.errors import InputError, file_name
from threshcap.proofs.checker import Unreadable, check_file
from threshcap.proofs.checker.inequality.heartbeat import paced

__all__ = ["VerifyResult", "verify"]


@dataclass(frozen=True, kw_only=True)
class VerifyResult(Result):
    """The answer of `verify`. Its verdict is yes for a valid certificate, even of a claim of no.

    `statement` is the claim in words, and `lemmas` the general facts that were taken on trust.
    `notes` say how the input of `against` was read.
    """

    claim: Mapping[str, Any] | None = field(default=None, repr=False)
    statement: str | None = None
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "claim": self.claim and dict(self.claim),
            "statement": self.statement,
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        return "\n".join([self._outcome(), *(f"  Input: {note}" for note in self.notes)])

    def _outcome(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            claimed = [f"  It claims that {self.statement}."] if self.statement else []
            return "\n".join([f"no: {self.reason}", *claimed])
        lines = ["yes: the certificate is valid", f"  It proves that {self.statement}."]
        return "\n".join(lines + [f"  Trusted lemma: {lemma}." for lemma in self.lemmas])


@public
def verify(
    cert: str | os.PathLike[str],
    *,
    against: Any = None,
    labels: Any = None,
    **options: Unpack[VerifyOptions],
) -> VerifyResult:
    """Check a certificate with the standard-library checker. No solver is loaded.

    Args:
        cert: The certificate's path.
        against: An input that the claim must be about: the same points and labels, in any order.
            It is read as by `realize`.
        labels: The labels, if they come apart from the points of `against`.

    Raises:
        InputError: If the file is no certificate, is of a newer version, or is past a limit.
    """
    deadline = Deadline(options.get("time_limit"))
    if not isinstance(cert, str | os.PathLike):
        raise InputError(f"expected the path of a certificate, not a {type(cert).__name__}")
    reading: dict[str, Any] = {k: value for k, value in options.items() if k != "time_limit"}
    if against is None and (labels is not None or any(map(_is_given, reading.values()))):
        raise InputError("the options for reading an input need --against")
    try:
        with paced(deadline.check):
            report = check_file(os.fspath(cert), deadline.check)
    except Unreadable as error:
        raise InputError(f"{file_name(cert)}: {error}") from None
    except OutOfTime as timeout:
        return VerifyResult(verdict="unknown", basis=None, reason=str(timeout))
    reason = report.fault and f"the certificate is invalid ({report.fault})"
    notes: tuple[str, ...] = ()
    if reason is None and against is not None:
        from threshcap.api.verify_against import difference
        from threshcap.models.formats.read import Reading

        how = Reading(**reading, deadline=deadline)
        differs, notes = difference(report.claim, against, labels, how)
        reason = differs and f"the certificate is about another input ({differs})"
    return VerifyResult(
        verdict="no" if reason else "yes",
        basis="computed" if reason else "certified",
        reason=reason,
        claim=MappingProxyType(report.claim),
        statement=report.statement or None,
        lemmas=report.lemmas,
        notes=notes,
    )


def _is_given(option: object) -> bool:
    return option is not None and option is not False
