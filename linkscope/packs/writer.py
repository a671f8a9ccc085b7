"""Writing a pack. Before it takes its name, it is opened again and held to the build's own findings."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from linkscope.builds.paths import is_within
from linkscope.errors import LinkScopeError
from linkscope.formats.archive_writer import thin_archive
from linkscope.link.edits import Action, Edit
from linkscope.link.model import Kind, Verdict
from linkscope.link.result import Result
from linkscope.link.simulate import Simulator
from linkscope.model.links import Link, Records, Scope
from linkscope.packs.contents import Contents
from linkscope.packs.json_fields import dump
from linkscope.packs.lesson import Lesson, read_lesson
from linkscope.packs.places import Places
from linkscope.packs.reader import (
    LESSON,
    MANIFEST,
    VERSION,
    PackedFile,
    entry_name,
    lesson_entry_name,
    open_pack,
    unpack,
)
from linkscope.packs.records import Answers, FileRecord
from linkscope.store.small_files import read_bytes
from linkscope.store.store import File, Store

README = """\
This pack holds compiled code: the objects and libraries of one CUDA link{sources}.
Share it only with those who may have that code. Open it with `linkscope FILE.zip`.
"""


def write_pack(
    path: str, link: Link, edits: Sequence[Edit], store: Store, sources: Iterable[str] = (), lesson: str = ""
) -> None:
    """`lesson` is the path of a lesson.json. The packs that it names lie beside it."""
    if lesson and edits:
        raise LinkScopeError(f"a lesson's starting edits belong under 'edits' in {lesson}, not in flags")
    simulator = Simulator(link, store)
    results = [simulator.simulate(edits[:count]) for count in range(len(edits) + 1)]
    contents = Contents(results, simulator.files)
    try:
        # Beside the output, so that the last step is a rename.
        with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path)), prefix=".linkscope-") as folder:
            draft = os.path.join(folder, "draft.zip")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                _Writer(archive, results, contents, store).write(sources)
                if lesson:
                    _add_lesson(archive, lesson)
            _check(draft, results, os.path.join(os.path.realpath(folder), "check"))
            os.replace(draft, path)
    except OSError as error:
        raise LinkScopeError(f"{path}: the pack cannot be written: {error.strerror}") from error


def as_edits(pairs: Iterable[tuple[str, str]]) -> list[Edit]:
    """The edits of a pack or a lesson."""
    actions: dict[str, Action] = {action: action for action in get_args(Action)}
    try:
        return [Edit(actions[action], argument) for action, argument in pairs]
    except KeyError as error:
        raise LinkScopeError(f"{error} is not an edit; the edits are {', '.join(actions)}") from None


class _Writer:
    def __init__(self, archive: zipfile.ZipFile, results: Sequence[Result], contents: Contents, store: Store) -> None:
        self._archive, self._results, self._contents, self._store = archive, results, contents, store
        self._link = results[0].link
        self._places = Places(self._link, contents.folders)
        self._files: dict[str, PackedFile] = {}
        self._identities: dict[tuple[int, int], str] = {}

    def write(self, sources: Iterable[str]) -> None:
        contents, places = self._contents, self._places
        sources = sorted(filter(self._is_shareable, set(sources)))
        self._archive.writestr("README.txt", README.format(sources=", and source files" * bool(sources)))
        for file in (*contents.held.values(), *contents.described.values(), *map(self._store.file, sources)):
            self._add(file)
        present = [folder.path for folder in contents.folders if self._store.listing(folder.path) is not None]
        manifest = {
            "linkscope_pack": VERSION,
            "link": dump(places.link()),
            "edits": [" ".join(filter(None, edit)) for edit in self._edits()],
            "records": dump(self._answers(self._link.records, set(sources))),
            "folders": sorted(set(map(places.of_folder, (self._link.folder, *present)))),
            "files": dump(self._files.values()),
            "toolkit_lacks_lto": any(
                fault.kind is Kind.NO_LTO_LIBRARY for one in self._results for fault in one.faults
            ),
        }
        self._archive.writestr(MANIFEST, json.dumps(manifest, separators=(",", ":")))

    def _is_shareable(self, source: str) -> bool:
        """The toolkit's headers lie beside its libraries."""
        toolkit = (os.path.dirname(folder.path) for folder in self._contents.folders if folder.scope is Scope.TOOLKIT)
        installed = ("/usr/include", *(os.path.realpath(f"{top}/include") for top in toolkit))
        return os.path.isfile(source) and not any(is_within(os.path.realpath(source), top) for top in installed)

    def _add(self, file: File) -> None:
        place = self._places.of(file.path)
        if place in self._files:
            return
        packed = PackedFile(place, file.stamp.modified if file.stamp else 0)
        if file.stamp and (first := self._identities.setdefault(file.stamp[:2], place)) != place:
            packed = PackedFile(place, same_as=first)
        elif file.path in self._contents.described:
            packed = packed._replace(facts=self._contents.facts(file))
        elif file.kind == "thin" and not file.error:
            members = [(self._thin_name(place, unit.member, unit.path), unit.span[1]) for unit in file.units]
            self._archive.writestr(entry_name(place), thin_archive(members))
        else:
            with open(file.path, "rb") as source, self._archive.open(entry_name(place), "w", force_zip64=True) as copy:
                shutil.copyfileobj(source, copy)
        self._files[place] = packed

    def _thin_name(self, archive_place: str, member: str, path: str) -> str:
        """A name with a slash keeps one, since nvlink fails on it."""
        name = os.path.relpath("/" + self._places.of(path), os.path.dirname("/" + archive_place))
        return f"./{name}" if "/" in member and "/" not in name else name

    def _edits(self) -> Iterable[Edit]:
        for before, after in zip(self._results, self._results[1:]):
            edit = after.edits[-1]
            added = _paths(after.link) - _paths(before.link) if edit.action == "add" else Counter()
            yield self._places.edit(edit, next(iter(added), ""))

    def _answers(self, records: Records, sources: set[str]) -> Answers:
        places, packed = self._places, self._contents.held | self._contents.described
        members = (member for archive in packed for member in records.objects_in(archive))
        files = {}
        for path in dict.fromkeys((*packed, *members, *(line.output for line in self._link.lines if line.output))):
            headers = [header for header in records.headers_of(path) if places.is_own(header) or header in sources]
            seconds = records.seconds_to_build(path)
            files[places.of(path)] = FileRecord(
                places.of(records.source_of(path) or ""),
                tuple(map(places.of, headers)),
                None if seconds is None else float(seconds),
                tuple(map(places.of, records.objects_in(path))),
                records.target_of(path) or "",
            )
        return Answers(
            records.system,
            records.root and places.of_folder(records.root),
            records.source_root and places.of_folder(records.source_root),
            {place: record for place, record in files.items() if record != FileRecord()},
            records.library_graph(),
            tuple(places.of(path) for path in records.products() if path in packed),
            places.origins(),
        )


def _paths(link: Link) -> Counter[str]:
    return Counter(given.path for line in link.lines for given in line.inputs if given.path)


def _add_lesson(archive: zipfile.ZipFile, path: str) -> None:
    content = read_bytes(path)
    archive.writestr(LESSON, content)
    for name in read_lesson(content, path).packs:
        archive.writestr(lesson_entry_name(name), read_bytes(os.path.join(os.path.dirname(path), name)))


def _check(draft: str, results: Sequence[Result], folder: str) -> None:
    store = Store()
    pack = unpack(draft, store, folder)
    simulator = Simulator(pack.link, store)
    for result, edits in ((results[0], []), (results[-1], as_edits(pack.edits))):
        if _outcome(simulator.simulate(edits)) != _outcome(result):
            raise LinkScopeError("no pack was written: it would not give the same findings as the build. Report this.")
    if pack.lesson:
        _check_lesson(pack.lesson, simulator)


def _outcome(result: Result) -> object:
    return result.verdicts, Counter((fault.kind, fault.symbol, fault.stage, fault.target) for fault in result.faults)


def _check_lesson(lesson: Lesson, own: Simulator) -> None:
    def simulator_of(path: str) -> Simulator:
        store = Store()
        return Simulator(open_pack(path, store).link, store) if path else own

    for number, step in enumerate(lesson.steps, 1):
        as_edits((action, "") for action in step.forbidden)
        ends = {"solution": (step.pack, (*step.edits, *step.solution))} if step.solution else {}
        if step.question and step.question.mended:
            ends["mended build"] = (step.question.mended, ())
        for name, (pack, edits) in ends.items():
            if simulator_of(pack).simulate(as_edits(edits)).verdict is not Verdict.LINKS:
                raise LinkScopeError(f"step {number} of the lesson: its {name} does not link")
