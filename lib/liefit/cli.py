"""The command `liefit`: Snakemake on the workflow that the package ships, in the current folder."""

import os
import sys

from liefit.pipeline import shipped

HELP = """\
liefit learns, from unlabelled images, the continuous transformations that relate them, such as
stroke thickness, slant or a smile, and applies them to new images.

  liefit --cores 8 --config images=my/photos
      Learn from a folder, a zip, or a .npy, .npz, IDX or CSV file. The model, a traversal sheet,
      animations, the embedding and explorer.html go to results/custom/photos/.

  liefit --cores 8 --config model=model.npz apply_to=new/photos transformation=1 strength=2
      Move new images along one transformation.

  liefit --cores 8
      Draw every figure of Hashimoto, Duchi and Liang's paper, in results/figures/.

Every flag goes to Snakemake: -n shows what would run, and `snakemake --help` lists the rest.
The settings:        {root}/config.yaml
The paper's own:     --configfile {root}/workflow/paper.yaml
On a Slurm cluster:  --profile {root}/workflow/profiles/slurm
"""


def main() -> None:
    root = shipped.root()
    arguments = sys.argv[1:]
    if not arguments or {"-h", "--help"} & set(arguments):
        print(HELP.format(root=root), end="")
        return
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments])
