"""The options of one call, as the one object that travels below it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from threshcap.api.files import Exports, Files
from threshcap.api.questions import NetworkKind
from threshcap.models.base.deadline import Deadline
from threshcap.models.formats.read import Reading
from threshcap.proofs.answers.job import Job

__all__ = ["Settings"]


@dataclass(frozen=True)
class Settings:
    """One object for each group of `options.py`. An option that was not given has its default."""

    reading: Reading
    network: NetworkKind
    job: Job
    files: Files

    @classmethod
    def of(
        cls, options: Mapping[str, Any], inputs: Sequence[object] = (), exports: Exports = "table"
    ) -> Self:
        """Start the clock, and refuse bad options before the work starts.

        `inputs` are the call's other arguments: no file that one of them names is overwritten.
        `exports` says what `export` writes.
        """
        given = {**options, "deadline": Deadline(options.get("time_limit"))}

        def values_for(group: Any) -> dict[str, Any]:
            return {field.name: given[field.name] for field in fields(group) if field.name in given}

        return cls(
            Reading(**values_for(Reading)),
            NetworkKind(**values_for(NetworkKind)),
            Job(**values_for(Job)),
            Files.checked(inputs, exports, **values_for(Files)),
        )

    @property
    def deadline(self) -> Deadline:
        return self.job.deadline
