import pytest

from tests.link import case
from tests.toolkit import diagnostics

# Only LTO code could tell whether the call is still there after optimisation.
UNPREDICTABLE = {"lto-undefined"}


@pytest.mark.parametrize("name", case.NAMES)
def test_the_prediction_is_the_real_link_word_for_word(name, linkscope):
    built = case.load(name)
    truth = case.load(name, edited=True) if built.what_if else built
    ours = linkscope(built.folder, "check", "--format", "nvlink", *built.what_if, "--", *built.command)
    if name in UNPREDICTABLE:
        assert ours.status == 3
    else:
        assert (ours.status, diagnostics(ours.out)) == (0 if truth.passes else 1, diagnostics(truth.log))


@pytest.mark.parametrize("name", case.NAMES)
def test_every_finding_can_be_explained_and_every_fix_passes(name, linkscope):
    built = case.load(name)
    report = linkscope(built.folder, "check", "--format", "json", "--", *built.command)
    assert bool(report.findings("error")) == (report.link["verdict"] == "FAILS")
    assert all(finding["advice"] for finding in report.findings("error", "risk"))
    for fix in report.link["fixes"]:
        mended = linkscope(built.folder, "check", *fix["flags"], "--", *built.command)
        assert (mended.status, fix["verdict"]) == ((3, "UNKNOWN") if name == "lto-duplicate" else (0, "LINKS"))
