"""The stored recording: old ones, moved ones and unusable ones."""

import json
from pathlib import Path

import pytest

from linkscope.builds.recording import links_file
from linkscope.errors import LinkScopeError
from tests.builds.helpers import by_name, files_of, links_of, write
from tests.builds.recording.helpers import record, recorded

RELEASED = Path(__file__).parents[2] / "released/links.json"


def test_recording_of_the_first_release(tmp_path):
    write(tmp_path, {".linkscope/links.json": RELEASED.read_bytes()})
    links = by_name(links_of(tmp_path))
    assert list(links) == ["app", "twice"]
    app, twice = links.values()
    assert files_of(app.device) == files_of(app.host) == ["main.o", "scale.o"]
    assert "-lseed" in [one.spelling for one in app.host.inputs]
    assert files_of(twice.device) == ["main.o", "scale.o", "libscale.a"]
    for link in (app, twice):
        assert (link.folder, link.device.targets, link.doubts) == (str(tmp_path), ("sm_80",), ())
        assert link.device.inputs[0].path == str(tmp_path / "main.o")


def test_layout_is_still_that_of_version_2():
    stored = RELEASED.with_name("links-2.json").read_bytes()
    commands = links_file.from_json(stored)
    assert [[run.status for run in command.runs] for command in commands] == [[0], [1], [255]]
    assert json.loads(links_file.to_json("/project", commands)) == json.loads(stored)


def test_moved_recording_keeps_its_earlier_links(objects):
    record('g++ "$PWD/main.o" -o one; g++ main.o -o two', objects)
    moved = objects.rename(objects.with_name("moved"))
    record("g++ test.o -o two", moved)
    moved_again = moved.rename(objects.with_name("again"))
    record("g++ main.o -o three", moved_again)
    inputs = {link.name: link.host.inputs[0].path for link in links_of(moved_again)}
    assert inputs == {
        "one": f"{moved_again}/main.o",
        "two": f"{moved_again}/test.o",
        "three": f"{moved_again}/main.o",
    }
    assert recorded(moved_again) == ["one", "three", "two"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 3}', "version 3"),
        ('{"version": 1, "root": "/", "links": [3]}', "damaged"),
        ('{"version": 1, "root": "/\\u0000", "links": []}', "damaged"),
        ('{"version": 1, "root": "/\\ud800", "links": []}', "damaged"),
        ('{"version": 1, "root": "/", "links": [], "notes": "mine"}', "not made by LinkScope"),
        ('{"links": ["https://example.org"]}', "not made by LinkScope"),
        pytest.param("[" * 100_000, "damaged", id="deep"),
        ("", "damaged"),
    ],
)
def test_unusable_recording_is_named_and_never_replaced(text, cause, tmp_path):
    write(tmp_path, {".linkscope/links.json": text})
    with pytest.raises(LinkScopeError, match=cause):
        links_of(tmp_path)
    status, printed, message = record("echo ran", tmp_path)
    assert (status, printed) == (2, "")
    assert cause in message
    assert (tmp_path / ".linkscope/links.json").read_text() == text
