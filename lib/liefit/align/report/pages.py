"""What the aligner's pages share. Each is one HTML file that holds all that it shows."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from PIL import Image

MOST_CARDS = 300  # the worst pictures; each takes about 40 kB


def render(name: str, *folders: Path, **values: Any) -> str:
    """Fill a template, which lies in one of the `folders` or beside this file."""
    loader = FileSystemLoader([*folders, Path(__file__).parent])
    environment = Environment(loader=loader, autoescape=True)
    return environment.get_template(name).render(values)


def address(image: Image.Image) -> str:
    image.save(buffer := BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"
