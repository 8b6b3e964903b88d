# The checked config, the limits of this machine, and what makes a job run again.

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
from joblib import cpu_count
from snakemake.dag import DAG
from snakemake.script import PythonScript

from liefit.backend import to_device
from liefit.data.files import metadata_file
from liefit.data.sources import SOURCES
from liefit.pipeline import arguments, own, records, summary
from liefit.pipeline.config import Config, Figure, folder_name
from liefit.pipeline.fingerprint import remembered
from liefit.pipeline.forking import fork_scripts
from liefit.pipeline.receipts import revision
from liefit.pipeline.resources import needs
from liefit.pipeline.stages import STAGE_MODULES


def or_exit(check, *given):
    try:
        return check(*given)
    except (ValueError, OSError) as error:
        sys.exit(f"Error in the config or its data:\n{error}")


ROOT = Path(workflow.basedir)
arguments.restore_profile(workflow)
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
RUNNING = {"-n", "--dry-run", "--dryrun", "--lint", "--report", "--unlock"}.isdisjoint(sys.argv)
if LOCAL and RUNNING and sys.platform == "linux":  # elsewhere, system libraries forbid a fork
    fork_scripts(PythonScript)
ALL_CORES = workflow.resource_settings.cores or THREADS

OWN_METADATA = CONFIG.own_path and metadata_file(CONFIG.own_path, CONFIG.metadata)

# For the scripts. No result depends on these, so they stay out of the rules' parameters.
SITE = CONFIG.model_dump(include={"stand_ins", "mirrors", "device"})
SITE |= {"data_dir": str(CONFIG.data_folder), "memory": None if LOCAL else float("inf")}
config["site"] = SITE


def lift_rate_limit():
    """No local run could reach Snakemake's default limit on jobs a second.

    Under it, each job that ends adds a timer that wakes the scheduler for good, and a hundred of
    those take most of a core. The scheduler exists only once the run has started.
    """
    if LOCAL and not any(word.startswith("--max-jobs-per") for word in sys.argv):
        workflow.scheduler.job_rate_limiter = None


def task(script, settings=lambda wildcards: {}, stage=None):
    """A rule's one parameter: its settings, and a hash of the code that its script reaches."""

    def describe(wildcards):
        given = settings(wildcards)
        stages = STAGE_MODULES[given.get("estimator")]
        names = [f"{stages}.{name}" for name in (stage, "Fit")] if stage else []
        code = remembered(
            Path(".snakemake/fingerprints"), ROOT / "workflow" / "scripts" / f"{script}.py", *names
        )
        return json.dumps({"settings": given, "code": code}, sort_keys=True)

    return describe


def sized(resource):
    """A resource from the size of the job's dataset, and more of it at each new attempt."""

    def amount(wildcards, input, attempt):
        learner = CONFIG.learner(wildcards.fit) if "fit" in wildcards.keys() else None
        return attempt * needs(input.dataset, learner)[resource]

    return amount


def figure2_first(wildcards):
    """The priority of a job: high if Figure 2 may be waiting for it."""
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
    crowded = LOCAL and not CONFIG.own_path and set(workflow.dag_settings.targets) <= {"all"}
    return max(1, ALL_CORES // BUSY_JOBS) if crowded else THREADS


def source_settings(wildcards):
    receipt, source = Path(filled(RECEIPT, **wildcards)), SOURCES[wildcards.source]
    return {"revision": revision(receipt, source, CONFIG.data_folder, CONFIG.stand_ins)}


def dataset_settings(wildcards):
    dataset = CONFIG.datasets[wildcards.dataset]
    if dataset.source in SOURCES:
        return dataset.model_dump()
    pairs = or_exit(own.digest, dataset.pairs)
    if CONFIG.own_path:  # its metadata has a job of its own, and so refits nothing
        settings = dataset.model_dump(exclude={"metadata"})
        settings["label_column"] = None if OWN_METADATA else dataset.label_column
        return settings | {"content": [or_exit(own.images_digest, CONFIG.own_path), pairs]}
    content = or_exit(own.digest, dataset.source, dataset.metadata)
    return dataset.model_dump() | {"content": [content, pairs]}


def metadata_settings(wildcards):
    file = OWN_METADATA and str(OWN_METADATA)
    settings = CONFIG.model_dump(include={"label_column", "group", "classes"})
    return settings | {"file": file, "content": or_exit(own.digest, file)}


def look_settings(wildcards):
    """Those that only change how results are shown."""
    return CONFIG.model_dump(include={"names", "colour_by", "colours"})


def explorer_settings(wildcards):
    """With the paths that the page's commands name."""
    paths = {"model": (OWN / "model.npz").resolve(), "images": CONFIG.own_path}
    return look_settings(wildcards) | {key: str(path) for key, path in paths.items()}


def own_sheet_settings(wildcards):
    shape = (
        {"strength": 2.5, "n_steps": 2, "n_rows": 3}
        if CONFIG.estimator == "warp"
        else {"n_rows": 8}
    )
    return Figure(fit="own", **shape).model_dump() | {"names": CONFIG.names, "fits": ["own"]}


def span_settings(wildcards):
    """Without those that only choose the axes, so that a change of them fits nothing again."""
    later = ("disentangle", "n_reference")
    return {key: value for key, value in CONFIG.learner(wildcards.fit).items() if key not in later}


def figure_settings(wildcards):
    figure = CONFIG.figures[wildcards.figure]
    return figure.model_dump() | {"fits": CONFIG.fits_of(figure)}


def recovery_settings(**further):
    return lambda wildcards: CONFIG.recovery.model_dump(include={"n_faces", "size"}) | further


def apply_settings(wildcards):
    settings = CONFIG.model_dump(include={"transformation", "strength", "skip_unreadable"})
    paths = {"source": CONFIG.apply_to, "model": CONFIG.model}
    settings |= {key: path and str(Path(path).expanduser()) for key, path in paths.items()}
    return settings | {"content": [or_exit(own.digest, path) for path in paths.values()]}
