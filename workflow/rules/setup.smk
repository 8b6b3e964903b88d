"""The checked config, the limits of this machine, and what makes a job run again."""

import json
import sys
from pathlib import Path

import psutil
from joblib import cpu_count

from liefit.data.sources import SOURCES
from liefit.pipeline.config import Config
from liefit.pipeline.fingerprint import fingerprint
from liefit.pipeline.receipts import revision

try:
    CONFIG = Config.parse({key: value for key, value in config.items() if key != "site"})
except ValueError as error:
    sys.exit(f"Error in the config:\n{error}")

# For the scripts. No result depends on these, so they stay out of the rules' parameters.
SITE = CONFIG.model_dump(include={"stand_ins", "mirrors", "device"})
SITE["data_dir"] = str(CONFIG.data_folder)
config["site"] = SITE

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "envs" / "liefit.yaml")
THREADS = 16  # at most; Snakemake lowers it to the cores at hand

# `--cores 8` on 2 CPUs would start 8 jobs, or 8 BLAS threads.
if workflow.resource_settings.nodes is None and workflow.resource_settings.cores:
    workflow.register_resource("_cores", min(workflow.resource_settings.cores, cpu_count()))
    if workflow.global_resources.get("mem_mb").value is None:
        workflow.register_resource("mem_mb", psutil.virtual_memory().total // 10**6)
ALL_CORES = workflow.resource_settings.cores or THREADS


def task(script, settings=lambda wildcards: {}):
    """A rule's one parameter: its settings, and a hash of the code that its script reaches."""

    def describe(wildcards):
        code = fingerprint(ROOT / "workflow" / "scripts" / f"{script}.py")
        return json.dumps({"settings": settings(wildcards), "code": code}, sort_keys=True)

    return describe


def figure2_first(wildcards):
    """The priority of a job: high if Figure 2 may be waiting for it."""
    if not (figure := CONFIG.figures.get("figure2")):
        return 0
    dataset = CONFIG.fits[figure.fit].dataset
    sources = [CONFIG.datasets[name].source for name in (dataset, figure.also) if name]
    needed = {"figure2", figure.fit, dataset, figure.also, *sources, *space_of(figure.fit).values()}
    return 100 * (set(wildcards) <= needed)


def source_settings(wildcards):
    receipt, source = Path(filled(RECEIPT, **wildcards)), SOURCES[wildcards.source]
    return {"revision": revision(receipt, source, CONFIG.data_folder, CONFIG.stand_ins)}


def figure_settings(wildcards):
    return CONFIG.figures[wildcards.figure].model_dump()
