"""Write the page of errata from a run of the checks: python -m threshcap.cli.errata FILE"""

import sys
from pathlib import Path

import threshcap

if __name__ == "__main__":
    from threshcap.models.files import write_file
    from threshcap.text.reviews import errata_page

    if len(sys.argv) != 2:
        sys.exit(__doc__)
    result = threshcap.paper()
    if result.verdict != "yes":
        sys.exit(f"nothing was written: {result.reason}")
    write_file(Path(sys.argv[1]), errata_page(result.statements))
