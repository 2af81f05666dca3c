"""The inside of the confined process. Student code can change all of this, so nothing here decides a grade."""

import importlib
import io
import os
import random
import socket
import sys
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy.random.bit_generator

from grader.checks.case import Case
from grader.checks.failures import CallResult
from grader.checks.records import UnserializableValue
from grader.checks.values import describe_type
from grader.models.source import Cell
from grader.protocol import codec, messages
from grader.protocol.errors import build_error, find_error_type
from grader.protocol.random_states import seed_generators
from grader.runtime.edit_search import EditSearch
from grader.runtime.interrupts import install_interrupt_handler
from grader.runtime.load_plan import LoadPlan
from grader.runtime.magics import ShellRequiredError
from grader.runtime.main_program import MainProgram
from grader.runtime.objects import ObjectServer
from grader.runtime.workspace import write_files


class RpcServer:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._reader = connection, connection.makefile("rb")
        self._request_id = 0
        self._objects = ObjectServer(self._send_callback)
        self._callback_lock = threading.RLock()  # an answer may call from several threads
        self._process_lock: AbstractContextManager[Any] = nullcontext()

    def run(self) -> None:
        sys.stdout = sys.stderr = _DiscardingStream()
        numpy.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]  # seeds default_rng()
        install_interrupt_handler()
        os.register_at_fork(before=self._share_callback_lock)
        self._send("ready", None)
        self._serve_requests()

    def _serve_requests(self) -> Any:
        """Answer requests until the reply to a call of our own comes."""
        while header := self._reader.read(codec.HEADER_BYTES):
            length, request_id = codec.read_header(header)
            kind, body = codec.decode(self._reader.read(length), self._objects.resolve_handle)
            if kind == messages.REPLY:
                return body
            self._request_id, request = request_id, messages.unpack_request(kind, body)
            reply = self._handle_request(request)
            self._request_id = request_id  # a nested request may have changed it
            self._send(messages.REPLY, reply)
        raise SystemExit

    def _handle_request(self, request: messages.Request) -> Any:
        match request:
            case messages.AnalyzeRequest():
                return self._analyze_source(request)
            case messages.LoadRequest():
                return self._load_program(request)
            case messages.StartShellRequest(files, environment):
                write_files(files.items())
                os.environ.update(environment)
                return sys.modules[messages.SHELL_MODULE].start_notebook()
            case messages.RunCellRequest(code):
                return sys.modules[messages.SHELL_MODULE].run_cell(code)
            case messages.FingerprintRequest():
                return sys.modules[messages.FINGERPRINT_MODULE].fingerprint_cells(request)
            case messages.SearchEditsRequest():
                return EditSearch(self._program, request).find_edit()
            case messages.RunCasesRequest(batches):
                results = [result for batch in batches for result in self._run_batch(messages.CaseBatch(*batch))]
                return _limit_size(results) if len(batches) == 1 else results
            case messages.ObjectRequest():
                return self._objects.handle_request(request, self._program)

    def _send(self, kind: str, body: Any) -> None:
        """Send a message. Only a callback may refer to objects; in a reply, each is replaced by a description."""
        export = self._objects.export_object if kind == messages.CALLBACK else _describe_object
        self._connection.sendall(codec.build_frame(self._request_id, codec.encode((kind, body), export)))

    def _send_callback(self, *request: Any) -> Any:
        with self._callback_lock, self._process_lock:
            self._send(messages.CALLBACK, request)
            result = CallResult(*self._serve_requests())
        if result.raised:
            raise build_error(find_error_type(result.raised), result.message)
        return result.value

    def _share_callback_lock(self) -> None:
        """Before the first fork, create the lock that lets a pool's workers take turns on the inherited socket."""
        if isinstance(self._process_lock, nullcontext):
            with suppress(OSError):  # the platform has no semaphores, and so no pools
                self._process_lock = importlib.import_module("multiprocessing").get_context("fork").RLock()

    def _analyze_source(self, request: messages.AnalyzeRequest) -> messages.ProgramAnalysis | str | None:
        try:
            plan = LoadPlan(tuple(Cell(*cell) for cell in request.source), *request[1:])
        except SyntaxError as error:
            return error.msg
        except ShellRequiredError:
            return None
        if plan.needs_shell and messages.SHELL_MODULE not in sys.modules:
            return None
        self._program = MainProgram(plan)
        return plan.build_analysis()

    def _load_program(self, request: messages.LoadRequest) -> messages.LoadReport:
        seed_generators()
        substitutions = {name: messages.Substitution(*fields) for name, fields in request.substitutions.items()}
        return self._program.load_submission(substitutions, request.start_statement)

    def _run_batch(self, batch: messages.CaseBatch) -> list[CallResult]:
        seed_generators()
        cases = [Case(*args, kwargs=kwargs) for args, kwargs in batch.calls]
        return self._program.run_cases(batch.name, cases, batch.forbid)


class _DiscardingStream(io.TextIOWrapper):
    def __init__(self) -> None:
        super().__init__(io.FileIO(1, "w", closefd=False), encoding="utf-8")

    write = staticmethod(len)


def _limit_size(results: list[CallResult]) -> list[CallResult]:
    """If `results` are too large to send, replace each value with a description, which is an incorrect answer."""
    if not codec.exceeds_size_limit(codec.encode(results, lambda value: 0)):
        return results
    return [
        result._replace(value=UnserializableValue(f"too large ({describe_type(result.value)})")) for result in results
    ]


def _describe_object(value: Any) -> UnserializableValue:
    return UnserializableValue(describe_type(value))
