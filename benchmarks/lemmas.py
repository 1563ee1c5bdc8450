"""How long `prove` takes on whole lemmas, as papers state them."""

import sys

from clock import run
from page import HERE, timed_table

LIST = HERE.parent / "tests" / "reference" / "whole-lemmas.txt"
MOST = 25  # In B.
# The slowest kinds, each by a part of its line in the list.
CASES = {
    "The capacity formula, by connections": "<= n[1]*sum(n[k]*n[k+1]",
    "Products of neighbours": ">= 4*sum(x[k]*x[k+1]",
    "Cover's half of all labellings": "= 2^(2*n-2)",
    "A Poisson tail": "j, J, oo) <= exp(-m)",
    "A false bound for AdaGrad": "<= 1.9*sqrt",
    "A sum of two powers": "2.77/n",
}


def measurements():
    lines = LIST.read_text().splitlines()
    for name, part in CASES.items():
        line = next(line for line in lines if part in line)
        verdict, claim, assume, *integer = map(str.strip, line.split(";"))
        given = ", ".join([assume, *(f"integer {names}" for names in integer)])
        usage = run(sys.executable, "-m", "threshcap", "prove", claim, "--assume", given)
        assert usage.out.startswith(verdict), usage.out
        yield name, usage.cpu, MOST


def section(baseline, _):
    heading = "`prove` from the command line, with start-up, the check and sympy's second opinion."
    return f"{heading}\n\n{timed_table(baseline, measurements())}"
