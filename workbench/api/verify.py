"""Is this certificate valid, and is it about this input?"""

import os
from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any, Unpack

from threshcap.api.shared.cores import cores_for
from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import VerifyOptions
from threshcap.api.verify_result import VerifyResult
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, file_name
from threshcap.proofs.checker import FORMAT, Unreadable
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.parallel_check import check_on_cores

__all__ = ["VerifyResult", "verify"]

_BYTES_SNIFFED = 2**16


@public
def verify(
    cert: Any,
    *,
    against: Any = None,
    labels: Any = None,
    **options: Unpack[VerifyOptions],
) -> VerifyResult:
    """Check a certificate with the standard-library checker, which loads no solver.

    Args:
        cert: The certificate's path. With `against`, also a `Network` or the path of a saved one.
        against: An input that the claim must be about: the same points and labels, in any order.
            It is read as by `realize`. Of a function too large to list, some rows show a no.
        labels: The labels, if they come apart from the points of `against`.

    Raises:
        InputError: If the file is no certificate, is of a newer version, or is past a limit.
    """
    deadline, jobs = Deadline(options.pop("time_limit", None)), cores_for(options.pop("jobs", None))
    is_network = against is not None and _is_network(cert)
    if not is_network and not isinstance(cert, str | os.PathLike):
        raise InputError(f"expected the path of a certificate, not a {type(cert).__name__}")
    reading: dict[str, Any] = dict(options)
    if against is None and (labels is not None or any(map(_is_given, reading.values()))):
        raise InputError("the options for reading an input need --against")
    if is_network:
        return _verify_network(cert, against, labels, reading, deadline)
    try:
        with paced(deadline.check):
            report = check_on_cores(os.fspath(cert), deadline.check, jobs)
    except Unreadable as error:
        advice = "; a network needs --against" if _is_network(cert) else ""
        raise InputError(f"{file_name(cert)}: {error}{advice}") from None
    except Unfinished as timeout:
        return VerifyResult(verdict="unknown", basis=None, reason=str(timeout))
    reason = report.fault and f"the certificate is invalid ({report.fault})"
    notes: tuple[str, ...] = ()
    if reason is None and against is not None:
        from threshcap.api.verify_against import difference
        from threshcap.models.formats.read import Reading

        how = Reading(**reading, deadline=deadline)
        try:
            differs, notes = difference(report.claim, against, labels, how)
        except Unfinished as timeout:
            return VerifyResult(verdict="unknown", basis=None, reason=str(timeout))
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


def _is_network(source: object) -> bool:
    """Whether this is a `Network`, its JSON, or a file that begins as one and as no certificate."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Mapping) or hasattr(source, "units")
    if not os.path.isfile(source):  # A pipe can be read only once.
        return False
    with suppress(OSError), open(source, "rb") as file:
        start = file.read(_BYTES_SNIFFED)
        is_json = os.fspath(source).lower().endswith(".json") or b"threshcap-network" in start
        return is_json and FORMAT.encode() not in start
    return False


def _verify_network(
    network: Any, against: Any, labels: Any, reading: Mapping[str, Any], deadline: Deadline
) -> VerifyResult:
    from threshcap.api.verify_network import verify_network
    from threshcap.models.formats.read import Reading

    try:
        return verify_network(network, against, labels, Reading(**reading, deadline=deadline))
    except Unfinished as timeout:
        return VerifyResult(verdict="unknown", basis=None, reason=str(timeout))


def _is_given(option: object) -> bool:
    return option is not None and option is not False
