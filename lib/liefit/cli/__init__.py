"""The command `liefit`. A first argument that is none of its verbs goes to Snakemake."""

import atexit
import gc
import logging
import sys
import warnings

import click
from liefit_workflow import shipped
from liefit_workflow.arguments import dotted_entries, nested
from liefit_workflow.command import figures

from liefit.cli.aligning import align, annotate
from liefit.cli.editing import edit, normalize, steer
from liefit.cli.learning import learn
from liefit.io.writing import cause_of

VERBS = {verb.name: verb for verb in (align, annotate, learn, edit, normalize, steer, figures)}
HELP = """\
liefit aligns pictures of one kind of thing, and carries one's landmarks or mask to all.

  liefit align photos --out found                          a template, poses and aligned copies
  liefit annotate found/model.npz photos --points one.csv --out all.csv

From many, it learns the continuous transformations that relate them, such as stroke thickness,
slant or a smile, and applies them to new images.

  liefit learn photos --out found                          find them, and make a page to try them
  liefit edit found/model.npz new --by 3=2 --out edited    move images along them, at full size
  liefit normalize found/model.npz new --out plain         bring images to the average
  liefit steer found/model.npz photos --labels labels.csv --column Smiling --out smile.npz
                                                           add one that follows a label
  liefit figures figure2                                   draw the paper's figures

`liefit VERB --help` tells more. Anything else goes to Snakemake, on the same workflow:

  liefit --cores 8 --config images=photos

The settings:        {root}/config.yaml
The paper's own:     --configfile {root}/workflow/paper.yaml
On a Slurm cluster:  --profile {root}/workflow/profiles/slurm
"""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in VERBS:
        _run_verb(arguments[0], arguments[1:])
    elif not arguments or {"-h", "--help"} & set(arguments):
        click.echo(HELP.format(root=shipped.root()), nl=False)
    else:
        for place in dotted_entries(arguments):
            arguments[place] = nested(arguments[place])
        from snakemake.cli import main as snakemake

        sys.argv = ["snakemake", "--snakefile", str(shipped.root() / "Snakefile"), *arguments]
        snakemake()


def _run_verb(name: str, arguments: list[str]) -> None:
    logging.basicConfig(format="Warning: %(message)s")
    warnings.showwarning = lambda message, *_, **__: logging.warning("%s", message)
    try:
        VERBS[name].main(arguments, f"liefit {name}", help_option_names=["-h", "--help"])
    except (ValueError, OSError, MemoryError) as error:
        logging.getLogger("liefit").info("It failed.", exc_info=True)
        sys.exit(f"Error: {cause_of(error)}")
    finally:
        atexit.register(gc.freeze)  # sweeping the imports at the end takes half a second
        logging.getLogger("liefit").propagate = True
