"""The catalogue is whole. That each entry is also produced by some test is checked in `tests/catalogue_coverage.py`."""

import re
from collections import Counter
from string import Formatter
from types import SimpleNamespace

import pytest

from linkscope.logs.explain import explain_log
from linkscope.model import catalogue, causes, log_causes
from linkscope.model.causes import Cause
from linkscope.model.faults.inputs import EmptyLibrary, MissingInput, OtherProcessor, ThinArchive, WrongFile, WrongPtx
from linkscope.model.faults.log_only import UNRECOGNISED
from tests.toolkit import ROOT

KINDS = catalogue.all_kinds()
CAUSES = catalogue.all_causes()
FAULT_TYPES = catalogue.fault_types()
KINDS_WITHOUT_A_FAULT = [kind for kind in KINDS if all(kind is not fault.kind for fault in FAULT_TYPES)]

# What `diagnose/headlines.py` and `diagnose/wording.py` supply for every finding.
HEADLINE_WORDS = {"name", "colon_and_name", "is", "objects", "count", "file", "targets", "remark"}
EXPLANATION_WORDS = {"remark", "targets"}
HARMLESS = {"empty-library", "passed-over"}
# A log cannot tell these from others that are printed in the same words.
KIND_IN_A_LOG = {
    WrongFile: MissingInput.kind,
    ThinArchive: MissingInput.kind,
    WrongPtx: UNRECOGNISED,
    OtherProcessor: EmptyLibrary.kind,
}


def placeholders(template):
    return {field.partition(".")[0] for _, field, _, _ in Formatter().parse(template) if field is not None}


def name_of(entry):
    return entry.__name__ if isinstance(entry, type) else entry.name


def sample_fields(fault_type):
    """A value of the declared type for each field."""
    annotations = {}
    for base in reversed(fault_type.__mro__):
        annotations.update(vars(base).get("__annotations__", {}))
    fields = {"demangled": "f()"}
    for name in fault_type._field_names:
        if "ObjectRef" in annotations[name]:
            fields[name] = SimpleNamespace(label=f"{name}.o", member=f"{name}.o", spelling=f"{name}.o")
        else:
            fields[name] = 4096 if annotations[name] == "int" else name
    return fields


def test_no_two_kinds_have_one_name():
    assert [name for name, count in Counter(kind.name for kind in KINDS).items() if count > 1] == []


@pytest.mark.parametrize("kind", KINDS, ids=name_of)
def test_kind_has_its_words(kind):
    assert kind.headline and kind.why.endswith(".")
    assert kind.advice.endswith(".") or kind.name in HARMLESS


@pytest.mark.parametrize("cause", CAUSES, ids=name_of)
def test_cause_is_in_sentences_with_named_placeholders(cause):
    """What a cause leaves empty comes from its kind."""
    for template in (cause.why, cause.advice):
        assert not template or template.endswith((".", "}"))
    for template in (cause.why, cause.advice, cause.title, cause.headline):
        assert all(name.isidentifier() for name in placeholders(template))


@pytest.mark.parametrize("fault_type", FAULT_TYPES, ids=name_of)
def test_templates_of_a_fault_can_be_filled(fault_type):
    kind, fields = fault_type.kind, sample_fields(fault_type)
    assert placeholders(fault_type.message) <= fields.keys()
    assert placeholders(kind.why + kind.advice) <= EXPLANATION_WORDS | fields.keys()
    own_words = fault_type.headline_fields([fault_type(**fields)])
    assert placeholders(kind.headline) <= HEADLINE_WORDS | own_words.keys()


@pytest.mark.parametrize("entry", [*CAUSES, *KINDS_WITHOUT_A_FAULT], ids=name_of)
def test_headline_without_a_fault_can_be_filled(entry):
    assert placeholders(entry.headline) <= HEADLINE_WORDS


def test_every_kind_and_cause_has_its_line_in_the_docs():
    documented = set(re.findall(r"`([a-z-]+)`", (ROOT / "docs/errors.md").read_text()))
    assert {entry.name for entry in (*KINDS, *CAUSES)} - documented == set()


@pytest.mark.parametrize("fault_type", [one for one in FAULT_TYPES if one.message], ids=name_of)
def test_what_nvlink_prints_is_recognised_in_a_log(fault_type):
    message = fault_type.message.format_map(sample_fields(fault_type))
    (problem,) = explain_log(f"nvlink {fault_type.level} : {message} (target: sm_80)").problems
    assert problem.diagnosis.kind is KIND_IN_A_LOG.get(fault_type, fault_type.kind)
    assert problem.complaints[0].targets == ("sm_80",)


def test_a_log_gives_the_advice_that_a_build_gives():
    of_builds = [cause for cause in vars(causes).values() if isinstance(cause, Cause)]
    for cause in vars(log_causes).values():
        if isinstance(cause, Cause) and cause is not log_causes.SHARED_LIBRARY_WITHOUT_DEVICE_LINK:
            advice = tuple(other.advice for other in of_builds if other.name == cause.name)
            assert not advice or cause.advice.startswith(advice), cause
