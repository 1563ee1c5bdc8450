"""Reference values, and slow independent methods to compare the product with."""

import json
from pathlib import Path

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
REFERENCE = TESTS / "reference"
VALUES = json.loads((REFERENCE / "values.json").read_text())
