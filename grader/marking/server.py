"""The marking page's HTTP server. It listens on loopback, and every URL starts with a secret token."""

import logging
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from flask import Blueprint, Flask, Response, abort, request, send_from_directory
from waitress import create_server

from grader.exceptions import GraderError
from grader.marking.rendering import build_code_stylesheet, render_parts
from grader.marking.session import ConflictError, ItemChange, MarkChange, MarkingSession

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
STATIC_DIRECTORY = Path(__file__).with_name("static")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class MarkingServer:
    def __init__(self, session: MarkingSession, port: int, update_grades: Callable[[], str] | None) -> None:
        """Listen on `port`, or on a free one if it is 0. `update_grades` regrades and returns the summary."""
        token = secrets.token_urlsafe(24)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # prefetching fills the queue by design
        application = _create_application(session, token, update_grades)
        self._server: Any = create_server(application, host=HOST, port=port, max_request_body_size=MAX_REQUEST_BYTES)
        self.url = f"http://{HOST}:{self._server.effective_port}/{token}/"

    def run(self) -> None:
        """Serve requests until Ctrl-C."""
        try:
            self._server.run()
        finally:
            self._server.close()


def _create_application(session: MarkingSession, token: str, update_grades: Callable[[], str] | None) -> Flask:
    application = Flask(__name__, static_folder=None)
    application.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
    application.register_blueprint(_create_routes(session, update_grades), url_prefix=f"/{token}")

    @application.before_request
    def check_token() -> None:
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Open the address that `grade mark` printed.")

    @application.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(SECURITY_HEADERS)
        return response

    for error_type, status in (ConflictError, 409), (ValueError, 400), (GraderError, 500), (OSError, 500):
        application.register_error_handler(error_type, lambda error, status=status: ({"error": str(error)}, status))
    return application


def _create_routes(session: MarkingSession, update_grades: Callable[[], str] | None) -> Blueprint:
    routes, update_lock = Blueprint("marking", __name__), threading.Lock()

    @routes.get("/")
    @routes.get("/<name>")
    def get_static_file(name: str = "index.html") -> Response:
        return send_from_directory(STATIC_DIRECTORY, name)

    @routes.get("/code.css")
    def get_code_stylesheet() -> Response:
        return Response(build_code_stylesheet(), mimetype="text/css")

    @routes.get("/api/questions")
    def list_questions() -> Response:
        return _encode_json({"questions": session.list_questions(), "can_update": bool(update_grades)})

    @routes.get("/api/question")
    def get_question() -> Response:
        question = session.find_question(request.args["id"]).question
        texts = {"prompt": render_parts(question.prompt), "model_answer": render_parts(question.model_answer)}
        return _encode_json(texts | session.describe_question(request.args["id"], "names" in request.args))

    @routes.get("/api/answers/<digest>")
    def get_answer(digest: str) -> Response:
        if not digest.isalnum():
            abort(404)
        return _encode_json(render_parts(session.source.read_answer(digest)))

    @routes.post("/api/marks/<key>")
    def change_mark(key: str) -> Response:
        change = msgspec.json.decode(request.get_data(), type=MarkChange)
        return _encode_json(session.change_mark(request.args["id"], key, change))

    @routes.post("/api/rubric")
    def change_rubric() -> Response:
        session.change_rubric(request.args["id"], msgspec.json.decode(request.get_data(), type=ItemChange))
        return _encode_json(None)

    @routes.post("/api/update")
    def run_update() -> Response:
        with update_lock:
            return _encode_json(update_grades() if update_grades else abort(404))

    return routes


def _encode_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), mimetype="application/json")
