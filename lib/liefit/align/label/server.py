"""The page's server. It listens on this computer alone, and answers only who has its token."""

import secrets
import webbrowser
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from threading import Thread
from typing import Annotated, Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, abort, redirect, request
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError
from waitress import create_server
from werkzeug import Response

from liefit.align.label.document import Document
from liefit.align.label.masks import MaskDocument
from liefit.align.label.pictures import Regions, most_typical
from liefit.align.label.proposer import Proposer
from liefit.align.report.pages import render
from liefit.io.writing import cause_of

ADDRESS = "127.0.0.1"
HOSTS = (ADDRESS, "localhost", "::1")  # with any port, since `ssh -L` may give it another
MOST_BYTES = 2**27  # of a request
THREADS = 8  # more than a browser's connections, so that a save never queues behind pictures
POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Region(BaseModel):
    left: NonNegativeInt
    top: NonNegativeInt
    right: PositiveInt
    bottom: PositiveInt
    shrink: Annotated[int, Field(ge=1, le=1000)]
    low: FiniteFloat = 0
    high: FiniteFloat = 1
    exact: bool = False  # whether to send it without JPEG's loss


class Edit(BaseModel):
    changes: list[Any]
    propose: bool = True  # not while the first picture is still being clicked


def serve(
    document: Document, proposer: Proposer, port: int, browser: bool, say: Callable[[str], None]
) -> None:
    """Serve the page until Ctrl-C."""
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    app = make_app(document, proposer, token, ticket)
    try:
        server: Any = create_server(
            app, host=ADDRESS, port=port, threads=THREADS, max_request_body_size=MOST_BYTES
        )
    except OSError as error:
        raise ValueError(
            f"cannot use port {port}: {error.strerror}; give another --port"
        ) from error
    site = f"http://{ADDRESS}:{server.effective_port}"
    say(f"Open {site}/{token}/")
    say(f"Every change is saved in {document.path} at once. Press Ctrl-C to stop.")
    if browser:  # other users can read a browser's arguments, so this address works only once
        Thread(target=webbrowser.open, args=[f"{site}/{ticket}"], daemon=True).start()
    server.run()
    proposer.close()
    document.lock.acquire()  # so that a save ends, and no other begins
    document.refresh()  # which restores a file that was deleted


def make_app(document: Document, proposer: Proposer, token: str, ticket: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    nonce = secrets.token_urlsafe()
    tickets = [ticket]

    @app.before_request
    def guard() -> Response | None:
        host = request.headers.get("Host", "")
        is_local = urlsplit(f"//{host}").hostname in HOSTS
        if not is_local or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This page answers only itself, on its own computer.")
        given = request.path.split("/")[1].encode()
        if tickets and secrets.compare_digest(given, ticket.encode()):
            tickets.clear()
            return redirect(f"/{token}/")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the whole address that `liefit label` printed this time.")
        return None

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY.format(nonce)
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    @app.errorhandler(ValueError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"refusal": _cause(error)}, 400

    app.register_blueprint(_routes(document, proposer, nonce), url_prefix=f"/{token}")
    return app


def _routes(document: Document, proposer: Proposer, nonce: str) -> Blueprint:
    routes = Blueprint("label", __name__)
    pictures = document.pictures
    regions = Regions(pictures)
    is_new = not document.described()["examples"]
    setting = {
        "kind": document.kind,
        "file": document.path.name,
        "names": pictures.names,
        "aspects": [header.aspect for header in pictures.headers],
        "sizes": document.sizes[:, ::-1].tolist(),
        "typical": most_typical(pictures) if is_new else 0,
    }
    if not is_new:
        proposer.ask()

    @routes.url_value_preprocessor
    def require_picture(endpoint: str | None, values: dict[str, Any] | None) -> None:
        if values and values["index"] >= len(pictures):
            abort(404)

    @routes.get("/")
    def page() -> str:
        folder = Path(__file__).parent / "page"
        return render("page.html", folder, setting=setting, nonce=nonce)

    @routes.get("/state")
    def state() -> dict[str, Any]:
        """Say how things stand, with the annotations unless their revision is `known`."""
        progress = proposer.progress  # first, so that at rest the annotations are the last round's
        with document.lock:
            try:
                if document.refresh():
                    proposer.ask()
                trouble = None
            except (ValueError, OSError) as error:
                trouble = _cause(error)
            is_known = request.args.get("known", type=int) == document.revision
            notes = [*document.notices, *proposer.notices, *document.warnings, proposer.failure]
            return {
                "revision": document.revision,
                "data": None if is_known else document.described(),
                "progress": progress,
                "notes": list(filter(None, notes)),
                "trouble": trouble,
            }

    @routes.post("/changes")
    def change() -> dict[str, Any]:
        edit = Edit.model_validate(request.get_json())
        if edit.changes:
            document.change(edit.changes)
        if edit.propose:
            proposer.start()
            proposer.ask()
        return state()

    @routes.get("/picture/<int:index>")
    def picture(index: int) -> Response:
        part = Region.model_validate(request.args.to_dict())
        height, width = document.sizes[index]
        if not (part.left < part.right <= width and part.top < part.bottom <= height):
            raise ValueError("that part lies outside the picture")
        box = (part.left, part.top, part.right, part.bottom)
        image = regions.region(index, box, part.shrink, (part.low, part.high))
        format = "PNG" if part.exact else "JPEG"
        image.save(buffer := BytesIO(), format, quality=90, subsampling=0, compress_level=1)
        proposer.start()  # only now, so that it does not hold up the first picture
        return Response(buffer.getvalue(), mimetype=f"image/{format.lower()}")

    if isinstance(document, MaskDocument):
        routes.get("/mask/<int:index>")(document.described_mask)
    return routes


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return cause_of(error)
