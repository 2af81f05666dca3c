"""The example course with manually marked questions, made-up answers to it, and a running `grade mark`."""

import json
import re
import subprocess
import urllib.request
from contextlib import contextmanager
from urllib.parse import quote

from helpers.support import GRADE, ROOT

from grader.course.assignment import discover_assignments
from grader.course.handout import build_handout_cells, render_script

EXAMPLE = ROOT / "examples" / "overfitting-course"
OVERFITTING = discover_assignments(EXAMPLE)["overfitting"]
PLOT = "plt.plot(x_train, y_train)"


def fill_cells(handout_format, **answers):
    """Return the handout's cells with a right `polynomial_error`, and with `answers` in place of the stubs."""
    answers = {"polynomial_error": OVERFITTING.exercises["polynomial_error"].answer.text} | answers
    return [
        cell._replace(text=answers.get(cell.exercise, cell.text)) if cell.kind != "check" else cell
        for cell in build_handout_cells(OVERFITTING, handout_format)
    ]


def make_script(**answers):
    return render_script(fill_cells("script", **answers))


def make_notebook(**answers):
    cells = [
        {"cell_type": cell.cell_type, "source": cell.text, "metadata": {"tags": [f"manual-{cell.exercise}"]}}
        for cell in fill_cells("notebook", **answers)
    ]
    return {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}


class MarkingClient:
    def __init__(self, process, url):
        self.process, self.url = process, url

    def request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}api/{path}", data) as reply:
            return json.load(reply)

    def get_answers(self, question_id):
        """Return the answers to a question, by student."""
        answers = self.request(f"question?names&id={quote(question_id)}")["answers"]
        return {name: answer for answer in answers for name in answer["names"]}

    def set_mark(self, question_id, student, **fields):
        answer = self.get_answers(question_id)[student]
        return self.request(f"marks/{answer['key']}?id={quote(question_id)}", answer["mark"] | fields)


@contextmanager
def run_marking_server(directory):
    """Yield a client of `grade mark`, which is killed afterwards."""
    command = [GRADE, "mark", directory, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(match[0] for line in process.stdout if (match := re.search(r"http://\S+", line)))
            yield MarkingClient(process, url)
        finally:
            process.kill()
