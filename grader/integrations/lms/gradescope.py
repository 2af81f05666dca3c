"""Gradescope's export of submissions: `submission_345/rda.py` beside `submission_metadata.yml`."""

import re

lazy import yaml

from grader.exceptions import InputError
from grader.integrations.lms.base import Platform, match_names, read_text
from grader.integrations.lms.timestamps import parse_timestamp
from grader.models.submission import Layout
from grader.submissions.file_tree import Node
from grader.submissions.layouts import EntryMetadata

METADATA_FILENAME = "submission_metadata.yml"

_ENTRY = re.compile(r"submission_\d+")


def parse_entries(directory: Node) -> list[EntryMetadata]:
    """Return an entry for each submitter, so that every member of a group gets the group's files."""
    metadata = next((node for node in directory.children if node.name == METADATA_FILENAME), None)
    nodes = [node for node, _ in match_names(directory, _ENTRY)] if metadata else []
    if metadata is None or not nodes:
        return []
    entries = []
    try:
        records = yaml.load(read_text(metadata), yaml.CBaseLoader)  # loads only strings, so ids keep leading zeros
        for node in nodes:
            record = records.get(node.name, {})
            time = parse_timestamp(record.get(":created_at", ""))
            for submitter in record.get(":submitters") or [{}]:
                student = (submitter.get(":sid") or submitter.get(":email") or node.name).strip()
                name = submitter.get(":name", "").strip()
                entries.append(EntryMetadata(node, student, name, attempt=node.name, time=time))
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        raise InputError(f"{METADATA_FILENAME} is damaged. Export the submissions from Gradescope again.") from error
    return entries


GRADESCOPE = Platform(Layout.GRADESCOPE, parse_entries, metadata_filename=METADATA_FILENAME)
