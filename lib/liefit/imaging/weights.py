"""The pretrained network's weights, from the model hub or from a folder that the user chose."""

import hashlib
from functools import cache
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from liefit.backend import to_device
from liefit.imaging.network import WIDTH, Network

MODEL = "facebook/dinov2-small"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"


class Unavailable(ValueError):
    """The model hub did not give the weights, as happens without a connection."""


def fallback_notice(error: Unavailable) -> str:
    return (
        f"The pretrained network is not used, since {error}. Edges are used instead, and they suit "
        f"only tidy pictures. Connect once, or give --weights a folder with {MODEL}'s {FILE}."
    )


@cache
def load_network(weights: str, device: str) -> tuple[Network, str]:
    """Return the network, and the hash of its file. `weights` is a path, or a name on the hub."""
    path = Path(weights).expanduser()
    if path.is_dir():
        path = path / FILE
    elif not path.exists():
        path = _from_hub(weights)
    try:
        arrays = load_file(path)
    except (OSError, SafetensorError) as error:
        raise ValueError(f"cannot read the weights in {path}: {error}") from error
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if weights == MODEL and digest != SHA256:
        raise Unavailable(f"{path} is damaged or has changed; delete it to fetch it again")
    if "embeddings.cls_token" not in arrays or arrays["embeddings.cls_token"].size != WIDTH:
        raise ValueError(f"{path} does not hold weights of the same form as {MODEL}")
    on_device = {
        name: to_device(array.astype("f4", copy=False), device) for name, array in arrays.items()
    }
    return Network(on_device), digest


def _from_hub(name: str) -> Path:
    """A file that was fetched once is used again, without asking the hub."""
    import huggingface_hub  # which a run with edges or with a folder does not wait for

    try:
        if isinstance(kept := huggingface_hub.try_to_load_from_cache(name, FILE), str):
            return Path(kept)
        # Without a connection this fails at once, where the download would try for half a minute.
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(name, FILE))
        return Path(huggingface_hub.hf_hub_download(name, FILE))
    except Exception as error:  # each of the client's transports raises its own types
        cause = str(error).strip().partition("\n")[0]
        if name == MODEL:
            raise Unavailable(f"the weights of {MODEL} could not be fetched ({cause})") from error
        raise ValueError(
            f"the weights {name!r} are neither a folder nor a model on the hub ({cause})"
        ) from error
