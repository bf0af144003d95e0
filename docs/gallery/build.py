"""Draw the gallery's images again: ``python docs/gallery/build.py``. With a file name, also join its reports there.

It needs TeX, Poppler and matplotlib.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from chains import CHAINS

import exactmarkov as em
from exactmarkov.documents.typesetting import compiled

FOLDER = Path(__file__).parent

for name, (_, chain, options) in CHAINS.items():
    pdf, _ = compiled(em.tikz(chain, standalone=True, **options))
    subprocess.run(
        ["pdftocairo", "-png", "-gray", "-r", "110", "-singlefile", "-", FOLDER / name], input=pdf, check=True
    )

onegin = CHAINS["widths"][1]
em.plot_convergence(onegin).figure.savefig(FOLDER / "plot-convergence.png", dpi=80)
em.plot_running_share(onegin, seed=1).figure.savefig(FOLDER / "plot-running-share.png", dpi=80)

if len(sys.argv) > 1:
    with tempfile.TemporaryDirectory() as folder:
        for name, (title, chain, options) in CHAINS.items():
            Path(folder, name).write_bytes(compiled(em.report(chain, title=title, **options))[0])
        subprocess.run(["pdfunite", *(Path(folder, name) for name in CHAINS), sys.argv[1]], check=True)
