"""The command `liefit`. Snakemake's flags and the workflow's targets are handed to Snakemake."""

import logging
import sys
import warnings
from difflib import get_close_matches
from importlib import import_module

import click

from liefit.cli import plugins

MODULE_OF_VERB = {
    "align": "aligning",
    "annotate": "aligning",
    "label": "labelling",
    "measure": "measuring",
    "learn": "learning",
    "edit": "editing",
    "normalize": "editing",
    "steer": "editing",
}
HELP_FLAGS = ["-h", "--help"]


class Verbs(click.Group):
    """A group that imports only the verb that is asked for."""

    def list_commands(self, ctx: click.Context | None = None) -> list[str]:
        return [*MODULE_OF_VERB, *plugins.added_verbs()]

    def get_command(self, ctx: click.Context | None, cmd_name: str) -> click.Command:
        if cmd_name in MODULE_OF_VERB:
            return getattr(import_module(f"liefit.cli.{MODULE_OF_VERB[cmd_name]}"), cmd_name)
        if point := plugins.added_verbs().get(cmd_name):
            return point.load()
        known = self.list_commands()
        close = get_close_matches(cmd_name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"the verbs are {', '.join(known)}."
        raise click.UsageError(f"there is no verb {cmd_name!r}; {hint}", ctx)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if workflow := plugins.workflow():
            formatter.write(workflow.HELP)


@click.group(cls=Verbs, context_settings={"help_option_names": HELP_FLAGS})
@click.version_option(package_name="liefit", message="liefit %(version)s")
def verbs() -> None:
    """liefit learns how pictures of one kind of thing differ. `liefit VERB --help` tells more.

    \b
    From thousands of pictures, it learns transformations such as slant or a smile:
      liefit learn photos --out found
      liefit edit found/model.npz new --by 3=2 --out edited

    \b
    From tens, it aligns them, and carries one picture's landmarks or mask to all:
      liefit align photos --out found
      liefit annotate photos --points one.csv --out all.csv
      liefit measure all.csv --out measured
      liefit label photos --out landmarks.tps
    """


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] not in (*verbs.list_commands(), "--version"):
        if set(HELP_FLAGS) & set(arguments) and arguments[0].startswith("-"):
            arguments = ["--help"]
        elif (workflow := plugins.workflow()) and workflow.is_for_snakemake(arguments):
            return workflow.hand_to_snakemake(arguments)
    logging.basicConfig(format="Warning: %(message)s")
    warnings.showwarning = lambda message, *_, **__: logging.warning("%s", message)
    try:
        verbs.main(arguments, "liefit")
    except (ValueError, OSError, MemoryError) as error:
        from liefit.io.writing import cause_of  # --version need not wait for NumPy

        sys.exit(f"Error: {cause_of(error)}")
