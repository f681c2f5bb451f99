"""The routes that take and delete files, and the one that reports on the server."""

from pathlib import Path
from urllib.parse import unquote

from flask import Blueprint, Response, jsonify, redirect, request
from pydantic import ValidationError
from werkzeug.wrappers import Response as BaseResponse

from ceda_core.errors import CedaError, UnclearError
from ceda_core.recipe import Reading
from ceda_core.service.faults import Fault
from ceda_core.service.memory import WAITING
from ceda_core.service.storage.uploads import too_large
from ceda_core.service.web.access import browser, new_visitor, visitor
from ceda_core.service.web.proxy import address
from ceda_core.service.workspace import Workspace, workspace
from ceda_core.settings import settings

DEMOS_ONLY = "This server shows the demos only, and takes no files."
routes = Blueprint("ceda", __name__)
_UNCLAIMED = "unclaimed:"
"""Starts the owner of a file that waits for its link to be opened. No cookie can equal it."""


@routes.post("/api/upload")
def upload() -> Response | tuple[Response, int]:
    """Store the request's body and answer with its data key, or ask how it should be read."""
    if workspace().settings.demos_only:
        return jsonify(error=DEMOS_ONLY), 403
    if (request.content_length or 0) > settings().max_bytes:
        raise too_large()
    name = unquote(request.headers.get("X-File-Name", ""))[:200] or "The file"
    try:
        reading = Reading.model_validate_json(unquote(request.headers.get("X-Reading", "{}")))
    except ValidationError:
        raise CedaError("That way of reading is not valid. Rows are counted from 1.") from None
    try:
        return jsonify(key=workspace().add(visitor(), name, request.stream, reading, browser()).key)
    except UnclearError as error:
        return jsonify(error=str(error), fields=error.fields, sheets=error.sheets), 400


@routes.get("/api/upload")
def upload_state() -> Response:
    """Why this visitor's file is not being read yet, if it is not."""
    return jsonify(waiting=WAITING if workspace().waits(visitor()) else None)


@routes.post("/api/remove")
def remove() -> tuple[Response, int]:
    """Delete all data of this visitor and this browser, and answer with the number of files."""
    try:
        return jsonify(removed=workspace().forget(visitor(), browser())), 200
    except Fault as fault:
        return jsonify(error=str(fault)), 503


def invite(space: Workspace, path: Path) -> str:
    """Store a copy of a local file, and return the path of a link that opens it for one visitor."""
    secret = new_visitor()
    try:
        file = path.open("rb")
    except OSError as error:
        raise CedaError(f"{path} cannot be opened: {error.strerror}.") from None
    with file:
        space.add(_UNCLAIMED + secret, path.name, file)
    return f"/api/open/{secret}"


@routes.get("/api/open/<secret>")
def claim(secret: str) -> BaseResponse:
    """Give the invited file to the first visitor who follows the link."""
    key = workspace().uploads.hand_over(_UNCLAIMED + secret, visitor(), browser())
    return redirect(address("/") + (f"?file={key}" if key else ""))


@routes.get("/api/health")
def health() -> tuple[Response, int]:
    """Whether an analysis could be run now."""
    try:
        return jsonify(status="ok", **workspace().jobs.health()), 200
    except Fault as fault:
        return jsonify(status="failing", error=str(fault)), 503
