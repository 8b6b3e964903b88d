"""The config's shorthands, written out: null removes, `like` inherits, a list sweeps."""

import re
from itertools import product
from typing import Any

from liefit.learn.run.changes import with_nulls

SEQUENCES = {"image_shape", "n_epochs", "step_sizes", "crop"}  # a sweep of these is a list of lists
NEEDS = {  # the keys by which an entry of each section names another
    "datasets": {"like": "datasets"},
    "fits": {"dataset": "datasets"},
    "figures": {"fit": "fits", "also": "datasets"},
}
PATCH_DICTIONARY = {"n_atoms": 128, "code_sparsity": 4, "atom_sparsity": 12, "basis": "dct"}


def expanded(given: dict[str, Any]) -> dict[str, Any]:
    config = with_nulls(given)
    if isinstance(wanted := config.get("dictionary"), dict | bool | str):
        arguments: Any = {"true": {}, "false": None}.get(str(wanted).lower(), wanted)
        wants = isinstance(arguments, dict)
        config["dictionary"] = PATCH_DICTIONARY | arguments if wants else arguments
    if all(isinstance(config.get(section), dict) for section in ("datasets", "fits", "figures")):
        config["left_out"] = _remove(config)
        variants = config.get("variants") or {}
        config["variants"] = {name: _vary(config, name, variants[name]) for name in variants}
        swept = _sweep_datasets(config["datasets"])
        _inherit(config["datasets"])
        config["sweeps"] = _sweep(config, swept)
    return config


def _remove(config: dict[str, Any]) -> list[str]:
    """Configs are merged, so null is the only way to take an entry out. What needs it goes too."""
    gone: dict[str, list[str]] = {"datasets": [], "fits": [], "figures": []}

    def orphaned(entry: Any) -> bool:
        needs = entry if isinstance(entry, dict) else {}
        fits = (needs.get("fit"), needs.get("rival"))
        source = needs.get("dataset", needs.get("like"))
        return source in gone["datasets"] or any(fit in gone["fits"] for fit in fits)

    left_out = []
    for section, names in gone.items():
        for name, entry in list(config[section].items()):
            if entry is None or orphaned(entry):
                names.append(name)
                del config[section][name]
                if entry is not None and section == "figures":
                    left_out.append(name)
            elif isinstance(entry, dict) and entry.get("also") in gone["datasets"]:
                entry["also"] = None
    for study in ("recovery", "benchmark"):
        if orphaned(config.get(study)):
            config[study] = None
            left_out.append(study)
    tried = config.get("augmentation")
    if isinstance(tried, dict) and isinstance(tried.get("fits"), list):
        tried["fits"] = [fit for fit in tried["fits"] if fit not in gone["fits"]]
    return left_out


def _vary(config: dict[str, Any], variant: str, changes: Any) -> list[str]:
    """Copy the changed entries and those that need them, and return the new figures' names."""
    if not isinstance(changes, dict) or set(changes) - set(NEEDS):
        raise ValueError(f"variants.{variant} may change {', '.join(NEEDS)} and nothing else")
    copied: dict[str, list[str]] = {}
    for section, links in NEEDS.items():
        entries = config[section]
        changed_here = changes.get(section, {})
        if unknown := [
            name
            for name in changed_here
            if name not in entries or not isinstance(changed_here[name], dict)
        ]:
            raise ValueError(f"variants.{variant}: {unknown[0]!r} is not among the {section}")
        copied[section] = []
        for name, entry in list(entries.items()):
            changed = entry | changed_here.get(name, {})
            following = [key for key, needed in links.items() if changed.get(key) in copied[needed]]
            changed |= {key: f"{changed[key]}-{variant}" for key in following}
            if name in changed_here or changed != entry:
                entries[f"{name}-{variant}"] = changed
                copied[section].append(name)
    return [f"{name}-{variant}" for name in copied["figures"]]


def _inherit(entries: dict[str, Any]) -> None:
    """An entry `like` an earlier one has its keys, and no more samples than it."""
    for name, entry in entries.items():
        if isinstance(entry, dict) and isinstance(
            parent := entries.get(entry.get("like", "")), dict
        ):
            entries[name] = parent | {key: value for key, value in entry.items() if key != "like"}
            limits = (str(source.get("n_samples")) for source in (parent, entry))
            if counts := [int(limit) for limit in limits if limit.isdigit()]:
                entries[name]["n_samples"] = min(counts)


def _combinations(entry: Any) -> dict[str, dict[str, Any]]:
    """Return the values of each combination of an entry's lists, under a name for it."""
    items = entry.items() if isinstance(entry, dict) else ()
    swept = {key: values for key, values in items if _is_sweep(key, values)}
    combinations = {}
    for values in product(*swept.values()) if swept else ():
        chosen = dict(zip(swept, values, strict=True))
        parts = (
            f"{key}-{'x'.join(map(str, v)) if isinstance(v, list) else v}"
            for key, v in chosen.items()
        )
        combinations[re.sub(r"[^\w.-]", "", "-".join(parts))] = chosen
    return combinations


def _sweep_datasets(datasets: dict[str, Any]) -> dict[str, dict[str, dict[str, Any]]]:
    """Add a dataset for each combination. The plain name keeps the first."""
    swept = {name: _combinations(entry) for name, entry in datasets.items() if _combinations(entry)}
    for name, combinations in swept.items():
        entry = datasets[name]
        datasets |= {f"{name}-{suffix}": entry | chosen for suffix, chosen in combinations.items()}
        datasets[name] = entry | next(iter(combinations.values()))
    return swept


def _sweep(
    config: dict[str, Any], datasets: dict[str, dict[str, dict[str, Any]]]
) -> dict[str, dict[str, str]]:
    """Add a fit for each combination, named by its values. Figures of the fit show the first."""
    sweeps: dict[str, dict[str, str]] = {}
    for name, fit in list(config["fits"].items()):
        of_data = datasets.get(str(fit.get("dataset")), {}) if isinstance(fit, dict) else {}
        swept = _combinations(fit)
        if not of_data and not swept:
            continue
        del config["fits"][name]
        for (data, prepared), (suffix, chosen) in product(
            (of_data or {"": {}}).items(), (swept or {"": {}}).items()
        ):
            variant = "-".join(filter(None, [name, data, suffix]))
            dataset = {"dataset": f"{fit['dataset']}-{data}"} if data else {}
            config["fits"][variant] = fit | chosen | dataset
            label = "\n".join(f"{key} {value}" for key, value in (prepared | chosen).items())
            sweeps.setdefault(name, {})[variant] = label
        if isinstance(study := config.get("augmentation"), dict) and name in study.get("fits", ()):
            first = next(iter(sweeps[name]))
            study["fits"] = [first if fit == name else fit for fit in study["fits"]]
        for user, key in product(
            (*config["figures"].values(), config.get("benchmark")), ("fit", "rival")
        ):
            if isinstance(user, dict) and user.get(key) == name:
                user[key] = next(iter(sweeps[name]))
    return sweeps


def _is_sweep(key: str, values: Any) -> bool:
    listed = isinstance(values, list) and len(values) > 0
    return listed and (key not in SEQUENCES or isinstance(values[0], list))
