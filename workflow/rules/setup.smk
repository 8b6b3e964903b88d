# The checked config, and the limits of this machine.

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
from joblib import cpu_count
from snakemake.logging import logger

from liefit.backend import to_device
from liefit.io.files import folder_name, metadata_file
from liefit.learn.run import claims, summary
from liefit.learn.run.folder import Run
from liefit.learn.run.options import Options
from liefit_workflow import arguments
from liefit_workflow.command import describe_figures
from liefit_workflow.config import Config, check_model
from liefit_workflow.data.receipts import revision
from liefit_workflow.data.sources import DOWNLOADS, SOURCES
from liefit_workflow.resources import needs


def or_exit(check, *given):
    try:
        return check(*given)
    except (ValueError, OSError) as error:
        logger.error(str(error))
        sys.exit("There is an error in the config or its data.")


ROOT = Path(workflow.basedir)
arguments.restore_text(
    config,
    [ROOT / "config.yaml", *workflow.overwrite_configfiles],
    workflow.config_settings.config_args or (),
)
CONFIG = or_exit(Config.read, {key: value for key, value in config.items() if key != "site"})
LEFT_OUT = [f"{name}, whose data or fit was taken out" for name in CONFIG.left_out]
WITH_INFOGAN = bool(CONFIG.infogan and find_spec("jax") and find_spec("optax"))
if not WITH_INFOGAN:
    reason = "JAX is missing (install the extra `infogan`)" if CONFIG.infogan else "infogan is null"
    LEFT_OUT.append(f"InfoGAN in Figures 4 and 7, as {reason}")

ENVIRONMENT = str(ROOT / "envs" / "liefit.yaml")
THREADS = 16  # at most; Snakemake lowers it to the cores at hand
FRESH_SEED = CONFIG.seed + 1000  # of the studies; their methods were developed on lower ones
LONG = 20  # the priority of the longest jobs, so that short ones fill the end of a run
BUSY_JOBS = 8  # that a whole run can keep going side by side
LOCAL = workflow.resource_settings.nodes is None and not workflow.remote_exec

# `--cores 8` on 2 CPUs would start 8 jobs, or 8 BLAS threads.
if LOCAL and workflow.resource_settings.cores:
    workflow.register_resource("_cores", min(workflow.resource_settings.cores, cpu_count()))
    if workflow.global_resources.get("mem_mb").value is None:
        workflow.register_resource("mem_mb", psutil.virtual_memory().total // 10**6)
if LOCAL and CONFIG.device == "gpu":
    or_exit(to_device, 0, "gpu")
ALL_CORES = workflow.resource_settings.cores or THREADS

RUN = Run(CONFIG)

# The scripts read these. A result depends only on those that its task repeats.
config["site"] = CONFIG.model_dump(include={"stand_ins", "mirrors", "device"}) | {
    "data_dir": str(CONFIG.data_folder),
    "model": str(Path(CONFIG.model or RUN.home / "model.npz").expanduser()),
    "options": CONFIG.model_dump(include=set(Options.model_fields) - {"fit"}),
}
config["site"]["options"]["fit"] = CONFIG.fit.model_dump(exclude_unset=True)


def sized(resource):
    """Ask for a resource by the size of the job's dataset, and for more at each new attempt."""

    def amount(wildcards, input, attempt):
        learner = CONFIG.learner(wildcards.fit) if "fit" in wildcards.keys() else None
        learner = RUN.arguments if CONFIG.images else learner
        return attempt * needs(input.dataset, learner)[resource]

    return amount


SIZED = {resource: sized(resource) for resource in ("mem_mb", "runtime")}


def figure2_first(wildcards):
    """Give a job a high priority if Figure 2 may be waiting for it."""
    if not (figure := CONFIG.figures.get("figure2")):
        return 10
    dataset = CONFIG.fits[figure.fit].dataset
    sources = [CONFIG.datasets[name].source for name in (dataset, figure.also) if name]
    needed = {
        "figure2",
        *CONFIG.fits_of(figure),
        dataset,
        figure.also,
        *sources,
        *space_of(figure.fit).values(),
    }
    return 100 if set(wildcards) <= needed | set(SHARDS) else 10


def stage_threads(wildcards):
    """With more jobs than cores, a core each gets most done, and keeps Figure 2 from waiting."""
    crowded = LOCAL and set(workflow.dag_settings.targets) <= {"all"}
    return max(1, ALL_CORES // BUSY_JOBS) if crowded else THREADS
