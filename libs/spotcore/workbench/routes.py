"""What the page may ask for. No request gives a path: it can only name what a list here has offered."""

import json
import secrets
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from spotcore.core.errors import InputError, SpotcoreError
from spotcore.report.modules import PREFIX, SCRIPTS
from spotcore.report.page import rendered
from spotcore.study.outputs.figures import KINDS, FigureOptions, study_figure
from spotcore.study.outputs.report import chart_content
from spotcore.workbench import scans
from spotcore.workbench.bench import Shown, Workbench
from spotcore.workbench.choices import Criteria, Marker
from spotcore.workbench.hand_over import Order, spot_words, written_files
from spotcore.workbench.plan import Plan

OWN_SCRIPTS = Path(__file__).parent / "scripts"
IMPORT_MAP = {"imports": {PREFIX: "./shared/", "workbench/": "./scripts/"}}
PAGE_POLICY = (
    "default-src 'none'; script-src 'nonce-{nonce}' 'strict-dynamic'; connect-src 'self'; img-src 'self' data: blob:; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)
FIGURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png", "tiff": "image/tiff"}
EDIT_LIST = TypeAdapter(list[dict[str, Any]])


@dataclass(frozen=True)
class Call:
    """One request: the open workbench, the name that ends the path, the query and the body."""

    bench: Workbench
    name: str
    query: QueryParams
    body: bytes

    @property
    def shown(self) -> Shown:
        """Raises `InputError` while there is none."""
        if self.bench.shown is None:
            raise InputError(self.bench.folder, "no study is open yet", "Run one, or wait for it.")
        return self.bench.shown


Handler = Callable[[Call], Any]  # gives a response, or JSON, or None for the workbench's status


def application(bench: Workbench, key: str) -> Starlette:
    """All routes, under ``/key/``."""
    reading: dict[str, Handler] = {
        "/": _page,
        "/status": lambda call: None,
        "/design": lambda call: scans.design_rows(bench.folder, bench.sheet),
        "/survey": lambda call: scans.survey(bench.folder),
        "/thumbnail": _thumbnail,
        "/study": _study,
        "/charts": _charts,
        "/pictures/{name}": _picture,
        "/figures/{name}": _figure,
        "/files/{name:path}": _file,
    }
    changing: dict[str, Handler] = {
        "/run": lambda call: bench.run(Plan.model_validate_json(call.body)),
        "/cancel": lambda call: bench.jobs.cancel(),
        "/edits": _followed(lambda call: bench.review.add(EDIT_LIST.validate_json(call.body))),
        "/take-back": _followed(lambda call: bench.review.take_back(EDIT_LIST.validate_json(call.body))),
        "/criteria": _followed(lambda call: bench.review.set_criteria(Criteria.model_validate_json(call.body))),
        "/markers": _followed(lambda call: bench.review.add_marker(Marker.model_validate_json(call.body))),
        "/markers/take-back": _followed(lambda call: bench.review.remove_marker(Marker.model_validate_json(call.body))),
        "/identifications": _followed(_identify),
        "/write": lambda call: bench.write(Order.model_validate_json(call.body)),
    }
    routes = [
        *(_route(bench, "GET", path, handler) for path, handler in reading.items()),
        *(_route(bench, "POST", path, handler) for path, handler in changing.items()),
        Mount("/shared", StaticFiles(directory=SCRIPTS)),
        Mount("/scripts", StaticFiles(directory=OWN_SCRIPTS)),
    ]
    return Starlette(routes=[Mount(f"/{key}", routes=routes)])


def _route(bench: Workbench, method: str, path: str, handler: Handler) -> Route:
    def answer(call: Call) -> Response:
        try:
            outcome = handler(call)
        except SpotcoreError as error:
            return PlainTextResponse(str(error), 400)
        except ValidationError as error:
            first = error.errors()[0]
            return PlainTextResponse(f"{' '.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.", 400)
        if isinstance(outcome, Response):
            return outcome
        return JSONResponse(bench.status if outcome is None else outcome)

    async def endpoint(request: Request) -> Response:
        call = Call(bench, request.path_params.get("name", ""), request.query_params, await request.body())
        return await run_in_threadpool(answer, call)

    return Route(path, endpoint, methods=[method])


def _followed(change: Handler) -> Handler:
    def handler(call: Call) -> Any:
        call.bench.check_not_running()
        outcome = change(call)
        call.bench.follow_changes()
        return outcome

    return handler


def _page(call: Call) -> Response:
    shown = call.bench.shown
    nonce = secrets.token_urlsafe()
    page = rendered(
        "workbench/page.html",
        **(shown.content if shown else {}),
        layout=shown.layout if shown else "",
        folder=call.bench.folder.name,
        scans=[] if call.bench.is_opening else scans.scan_files(call.bench.folder),
        figure_kinds={kind: options for kind, (_, options) in KINDS.items()},
        nonce=nonce,
        import_map=json.dumps(IMPORT_MAP),
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": PAGE_POLICY.format(nonce=nonce)})


def _thumbnail(call: Call) -> Response:
    path = scans.listed_scan(call.bench.folder, call.query.get("file", ""))
    return Response(scans.preview(path).thumbnail, media_type="image/jpeg")


def _study(call: Call) -> dict[str, Any]:
    shown = call.shown
    parts = _parts(["workbench/queue.html", "quality.html"], shown.content)
    return {"version": shown.version, "layout": shown.layout, "data": shown.content["data"], "parts": parts}


def _charts(call: Call) -> dict[str, Any]:
    with call.bench.drawing:
        shown = call.shown
        content = chart_content(shown.study, shown.content["top"])
    return _parts(["volcanoes.html", "workbench/patterns.html"], content)


def _parts(templates: list[str], content: dict[str, Any]) -> dict[str, str]:
    """Pieces of the page, each for the element whose ``data-part`` is its template's name."""
    return {PurePosixPath(template).stem: rendered(template, **content) for template in templates}


def _picture(call: Call) -> Response:
    picture = call.bench.gallery.pictures.get(call.name)
    if picture is None:
        raise HTTPException(404)
    return Response(picture.jpeg, media_type="image/jpeg")


def _figure(call: Call) -> Response:
    kind, _, suffix = call.name.partition(".")
    if suffix not in FIGURE_TYPES:
        raise HTTPException(404)
    given = {
        "spots": spot_words(call.query.get("spots", "")),
        "contrast": call.query.get("contrast") or None,
        "gels": list(filter(None, call.query.getlist("gels"))) or None,
        "width": call.query.get("width") or None,
    }
    with call.bench.drawing:
        content = study_figure(call.shown.study, kind, FigureOptions.of(kind, given)).rendered(suffix)
    return Response(content, media_type=FIGURE_TYPES[suffix])


def _file(call: Call) -> Response:
    places = call.bench.review.places
    if call.name not in written_files(places):
        raise HTTPException(404)
    return FileResponse(places.work / call.name, filename=PurePosixPath(call.name).name)


def _identify(call: Call) -> list[str]:
    """The file keeps its name, less anything odd: an export may be named after its spot or its well."""
    name = "".join(letter for letter in call.query.get("file", "") if letter.isalnum() or letter in " ._-")
    review = call.bench.review
    with tempfile.TemporaryDirectory(prefix=".upload-", dir=review.places.work) as folder:
        path = Path(folder, name[-100:].strip(". ") or "identifications.csv")
        path.write_bytes(call.body)
        return review.identify(path, call.shown.study)
