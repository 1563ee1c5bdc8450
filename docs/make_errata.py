"""Write results/errata.md from a run of the paper's checks: `make errata`."""

import sys
from pathlib import Path

import threshcap
from threshcap.models.base.atomic_files import write_file
from threshcap.text.paper_report import errata_page

PAGE = Path(__file__).parent / "results" / "errata.md"

if __name__ == "__main__":
    result = threshcap.paper()
    if result.verdict != "yes":
        sys.exit(f"nothing was written: {result.reason}")
    write_file(PAGE, errata_page(result.statements))
