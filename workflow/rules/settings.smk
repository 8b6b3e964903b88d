# The settings that each job reads. A change to one runs that job again.

from functools import cache

from liefit_workflow.data.collections import collections_in, digest_of


@cache
def digest(path):
    return or_exit(claims.digest, path)


def part_of(section, *keys):
    return lambda wildcards: getattr(CONFIG, section).model_dump(include=set(keys))


def download_settings(wildcards):
    named = {dataset.source for dataset in CONFIG.datasets.values()} & set(SOURCES)
    if CONFIG.alignment:
        named.add("wings")
    return {"sources": sorted(named)}


def source_settings(wildcards):
    receipt, source = Path(filled(RECEIPT, **wildcards)), DOWNLOADS[wildcards.source]
    return {"revision": revision(receipt, source, CONFIG.data_folder, CONFIG.stand_ins)}


def dataset_settings(wildcards):
    dataset = CONFIG.datasets[wildcards.dataset]
    if dataset.source in SOURCES:
        return dataset.model_dump()
    paths = (dataset.source, metadata_file(dataset.source, dataset.metadata), dataset.pairs)
    return dataset.model_dump() | {"content": [digest(path) for path in paths]}


def projection_settings(wildcards):
    count = wildcards.n_components
    return PREPROCESSORS.get(count, {} if count == "auto" else {"n_components": count})


def graph_settings(wildcards):
    return {"n_neighbors": wildcards.n_neighbors, "search": wildcards.search}


def span_settings(wildcards):
    """Leave out those that only choose the axes, so that a change of them fits nothing again."""
    later = ("disentangle", "n_reference")
    return {key: value for key, value in CONFIG.learner(wildcards.fit).items() if key not in later}


def figure_settings(wildcards):
    figure = CONFIG.figures[wildcards.figure]
    return figure.model_dump() | {"fits": CONFIG.fits_of(figure)}


def recovery_settings(**further):
    return lambda wildcards: CONFIG.recovery.model_dump(include={"n_faces", "size"}) | further


BUILT_IN = "built+in"  # the wings that are downloaded; no folder gets this name
PEERS = {"ANTs": "ants", "StackReg": "pystackreg"}
collection_digest = cache(digest_of)
COLLECTIONS = collections_in(CONFIG.data_folder)
WITH_POINTS = [name for name, folder in COLLECTIONS.items() if (folder / "points.csv").is_file()]
METHODS = ["liefit", "nearest", *(name for name in PEERS if find_spec(PEERS[name]))]


def annotation_settings(wildcards):
    """A collection of the data folder is known by its content. Without one, the wings are meant."""
    settings = dict(CONFIG.alignment, seed=FRESH_SEED, folder=None)
    if folder := COLLECTIONS.get(wildcards.collection):
        name = folder.relative_to(CONFIG.data_folder).as_posix()
        settings |= {"folder": name, "content": collection_digest(folder)}
    return settings


def timing_settings(**fits):
    """Each of `fits` is a key of `benchmark`, whose fit's arguments the job gets."""
    return lambda wildcards: CONFIG.benchmark.model_dump(include={"repeats", "scale"}) | {
        name: CONFIG.learner(getattr(CONFIG.benchmark, key)) for name, key in fits.items()
    }


def apply_settings(wildcards):
    settings = CONFIG.model_dump(include={"transformation", "strength", "skip_unreadable"})
    paths = {"source": CONFIG.apply_to, "model": CONFIG.model}
    settings |= {key: path and str(Path(path).expanduser()) for key, path in paths.items()}
    return settings | {"content": [digest(path) for path in paths.values()]}
