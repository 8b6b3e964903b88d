"""What the aligner's pages share. Each is one HTML file that holds all that it shows."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from PIL import Image

MOST_CARDS = 300  # the worst pictures; each takes about 40 kB


def render(name: str, **values: Any) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return environment.get_template(name).render(values)


def address(image: Image.Image) -> str:
    image.save(buffer := BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"
