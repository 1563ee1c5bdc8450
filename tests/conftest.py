import json
import math
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from threshcap.cli.main import main
from threshcap.models.base.deadline import Deadline

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_progress_by_the_clock(monkeypatch):
    """What a run prints must not depend on how busy the machine is."""
    monkeypatch.setattr("threshcap.models.base.progress._QUIET_SECONDS", math.inf)


@pytest.fixture
def checks_allowed(monkeypatch):
    """Give a time limit that ends after so many checks of the deadline, whatever the clock says."""

    def time_limit(amount):
        checks, reason = count(1), Deadline.reason

        def counted(deadline):
            if deadline.is_set and next(checks) > amount:
                return "the time limit was reached"
            return reason(deadline)

        monkeypatch.setattr(Deadline, "reason", counted)
        return 10**6

    return time_limit


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The message for bad input, which must be one line and all that is printed."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return Run(status, *capsys.readouterr())

    return run
