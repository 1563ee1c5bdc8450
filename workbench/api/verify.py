"""Is this certificate valid, and is it about this input? Is this network right?"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Unpack

from immutabledict import immutabledict

from threshcap.api.keywords import public
from threshcap.api.options import LabelOptions, VerifyOptions
from threshcap.api.results import Result
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, file_name
from threshcap.proofs.answers.answer import COMPUTED
from threshcap.proofs.answers.certify import check_certificate
from threshcap.proofs.answers.job import Job
from threshcap.proofs.checker import FORMAT, Unreadable

__all__ = ["VerifyResult", "verify"]

_BYTES_SNIFFED = 2**16


@dataclass(frozen=True, kw_only=True)
class VerifyResult(Result):
    """The answer of `verify`. Its verdict is yes for a valid certificate, even of a claim of no.

    `statement` is the claim in words, and `lemmas` the general facts that were taken on trust.
    `notes` say how the input of `against` was read. For a network, yes means that it gives
    every label, and a no lists the `wrong_rows`, numbered from 1.
    """

    claim: Mapping[str, Any] | None = field(default=None, repr=False)
    statement: str | None = None
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    wrong_rows: tuple[int, ...] = ()
    _subject: str = field(default="certificate", repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "claim": self.claim and dict(self.claim),
            "statement": self.statement,
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
            "wrong_rows": list(self.wrong_rows),
        }

    def __str__(self) -> str:
        return "\n".join([self._outcome(), *(f"  Input: {note}" for note in self.notes)])

    def _outcome(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            claimed = [f"  It claims that {self.statement}."] if self.statement else []
            return "\n".join([f"no: {self.reason}", *claimed])
        if self._subject == "network":
            return f"yes: {self.statement} ({self.basis})"
        lines = ["yes: the certificate is valid", f"  It proves that {self.statement}."]
        return "\n".join(lines + [f"  Trusted lemma: {lemma}." for lemma in self.lemmas])


@public
def verify(cert: Any, *, labels: Any = None, **options: Unpack[VerifyOptions]) -> VerifyResult:
    """Check a certificate with the standard-library checker, which loads no solver.

    Args:
        cert: The certificate's path. With `against`, also a `Network`, or whatever
            `Network.load` takes.
        against: An input that the claim must be about: the same points and labels, in any order.
            It is read as by `realize`. Of a function too large to list, some rows show a no.
        labels: The labels, if they come apart from the points of `against`.

    Raises:
        InputError: If the file is no certificate, is of a newer version, or is past a limit.
    """
    against, job = options["against"], Job(Deadline(options["time_limit"]), options["jobs"])
    reading = {
        name: value for name, value in options.items() if name in LabelOptions.__annotations__
    }
    if against is None and (labels is not None or any(map(_is_given, reading.values()))):
        raise InputError("the options for reading an input need --against")
    if against is not None and _is_network(cert):
        return _verify_network(cert, against, labels, _reading(reading, job))
    if not isinstance(cert, str | os.PathLike):
        raise InputError(f"expected the path of a certificate, not a {type(cert).__name__}")

    try:
        report, support = check_certificate(os.fspath(cert), job.deadline, job.cores)
    except Unreadable as error:
        advice = "; a network needs --against" if _is_network(cert) else ""
        raise InputError(f"{file_name(cert)}: {error}{advice}") from None

    differs, notes = None, tuple[str, ...]()
    if support and against is not None:
        from threshcap.proofs.answers.verification import difference

        differs, notes = difference(report.claim, against, labels, _reading(reading, job))
    if support is None:
        answer = COMPUTED.of("no", report, f"the certificate is invalid ({report.fault})")
    elif differs:
        answer = COMPUTED.of("no", report, f"the certificate is about another input ({differs})")
    else:
        answer = support.of("yes", report)
    return VerifyResult(
        **answer.headline,
        claim=immutabledict(report.claim),
        statement=report.statement or None,
        lemmas=report.lemmas,
        notes=notes,
    )


def _verify_network(source: Any, against: Any, labels: Any, reading: Any) -> VerifyResult:
    from threshcap.api.verify_network import verify_network

    answer, words, notes = verify_network(source, against, labels, reading)
    claim = answer.evidence.claim
    return VerifyResult(
        verdict=answer.verdict,
        basis=answer.basis,
        reason=words if answer.verdict == "no" else None,
        claim=immutabledict(claim) if claim else None,
        statement=words if answer.verdict == "yes" else None,
        lemmas=answer.lemmas,
        notes=notes,
        wrong_rows=answer.evidence.wrong_rows,
        _subject="network",
    )


def _reading(options: Mapping[str, Any], job: Job) -> Any:
    from threshcap.models.formats.read import Reading  # It loads NumPy, which only this needs.

    return Reading(**options, deadline=job.deadline)


def _is_network(source: object) -> bool:
    """Whether this is a `Network`, a trained model, or JSON that begins as no certificate."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Mapping) or hasattr(source, "units") or hasattr(source, "fit")
    if os.fspath(source).lower().endswith(".onnx"):
        return True
    if not os.path.isfile(source):  # A pipe can be read only once.
        return False
    with suppress(OSError), open(source, "rb") as file:
        start = file.read(_BYTES_SNIFFED)
        is_json = os.fspath(source).lower().endswith(".json") or b"threshcap-network" in start
        return is_json and FORMAT.encode() not in start
    return False


def _is_given(option: object) -> bool:
    return option is not None and option is not False
