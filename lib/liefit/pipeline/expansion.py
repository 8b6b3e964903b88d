"""The config's shorthands, written out: null to remove, `like` to inherit, a list to sweep."""

from itertools import product
from typing import Any

SEQUENCES = {"image_shape", "n_epochs", "step_sizes", "crop"}  # a sweep of these is a list of lists
PATCH_DICTIONARY = {"n_atoms": 128, "code_sparsity": 4, "atom_sparsity": 12, "basis": "dct"}


def expanded(given: dict[str, Any]) -> dict[str, Any]:
    config = _spelled_null(given)
    if isinstance(wanted := config.get("dictionary"), dict | bool | str):
        arguments = {"true": {}, "false": None}.get(str(wanted).lower(), wanted)
        config["dictionary"] = (
            PATCH_DICTIONARY | arguments if isinstance(arguments, dict) else arguments
        )
    if all(isinstance(config.get(section), dict) for section in ("datasets", "fits", "figures")):
        config["left_out"] = _remove(config)
        _inherit(config["datasets"])
        config["sweeps"] = _sweep(config)
    return config


def _spelled_null(value: Any) -> Any:
    """`--config` hands values over as text."""
    if isinstance(value, dict):
        return {key: _spelled_null(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelled_null(item) for item in value]
    return None if value in ("null", "None", "~") else value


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
                left_out += [name] * (entry is not None and section == "figures")
            elif isinstance(entry, dict) and entry.get("also") in gone["datasets"]:
                entry["also"] = None
    for study in ("recovery", "benchmark"):
        if orphaned(config.get(study)):
            config[study] = None
            left_out.append(study)
    return left_out


def _inherit(entries: dict[str, Any]) -> None:
    """An entry `like` an earlier one has its keys, and no more samples than it."""
    for name, entry in entries.items():
        if isinstance(entry, dict) and isinstance(
            parent := entries.get(entry.get("like", "")), dict
        ):
            entries[name] = parent | {key: value for key, value in entry.items() if key != "like"}
            limits = (str(own.get("n_samples")) for own in (parent, entry))
            if counts := [int(limit) for limit in limits if limit.isdigit()]:
                entries[name]["n_samples"] = min(counts)


def _sweep(config: dict[str, Any]) -> dict[str, dict[str, str]]:
    """A fit for each combination, named by its values. What shows the fit shows the first."""
    sweeps: dict[str, dict[str, str]] = {}
    for name, fit in list(config["fits"].items()):
        items = fit.items() if isinstance(fit, dict) else ()
        swept = {key: values for key, values in items if _is_sweep(key, values)}
        if not swept:
            continue
        del config["fits"][name]
        for values in product(*swept.values()):
            chosen = dict(zip(swept, values, strict=True))
            parts = (
                f"{key}-{'x'.join(map(str, v)) if isinstance(v, list) else v}"
                for key, v in chosen.items()
            )
            variant = "-".join([name, *parts]).replace("+", "")
            config["fits"][variant] = fit | chosen
            sweeps.setdefault(name, {})[variant] = "\n".join(f"{k} {v}" for k, v in chosen.items())
        for user, key in product(
            (*config["figures"].values(), config.get("benchmark")), ("fit", "rival")
        ):
            if isinstance(user, dict) and user.get(key) == name:
                user[key] = next(iter(sweeps[name]))
    return sweeps


def _is_sweep(key: str, values: Any) -> bool:
    listed = isinstance(values, list) and len(values) > 0
    return listed and (key not in SEQUENCES or isinstance(values[0], list))
