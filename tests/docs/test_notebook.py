"""The example notebook runs in a real kernel, and each of its cells shows a picture."""

import pytest

from support import ROOT
from support.consumers import library


@pytest.mark.slow
def test_each_cell_draws(tmp_path):
    notebook = library("nbformat").read(ROOT / "examples" / "threshold_networks.ipynb", 4)
    library("nbclient").execute(notebook, cwd=str(tmp_path))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert [own for own in cell.outputs if "image/png" in own.get("data", {})], cell.source
