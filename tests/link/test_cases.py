import re

import pytest

from tests.link import case
from tests.toolkit import diagnostics, release

UNPREDICTABLE = {
    "lto-call-that-the-optimiser-removes": "the optimiser decides",
    "lto-inline-function-for-plain-code": "the optimiser decides",
    "lto-mismatch-that-the-optimiser-hides": "the optimiser decides",
    "offload-hip-callee-without-rdc": "HIP is not simulated",
    "offload-openmp-callee-on-host-only": "OpenMP offloading is not simulated",
}
if (12, 8) <= release() < (13, 5):
    UNPREDICTABLE["target-ptx-weak-copy-beside-blackwell-cubin"] = "PTX does not tell how many registers it will need"


def real_lines(truth):
    """nvlink knows a .ptx file by the name of the temporary object that nvcc has made of it."""
    return diagnostics(re.sub(r"'\S*/tmpxft_\w+-\d+_(\w+)\.o'", r"'\1.ptx'", truth.log))


@pytest.mark.parametrize("name", case.NAMES)
def test_the_prediction_is_the_real_link_word_for_word(name, linkscope):
    built = case.load(name)
    truth = case.load(name, edited=True) if built.what_if else built
    ours = linkscope(built.folder, "check", "--format", "nvlink", *built.what_if, "--", *built.command)
    if name == "offload-hip-plain-link":  # the host link alone may show that it fails
        assert (truth.passes, ours.status in (1, 3)) == (False, True)
    elif name in UNPREDICTABLE:
        assert ours.status == 3
    else:
        assert (ours.status, diagnostics(ours.out)) == (0 if truth.passes else 1, real_lines(truth))


@pytest.mark.parametrize("name", case.NAMES)
def test_every_finding_can_be_explained_and_every_fix_passes(name, linkscope):
    built = case.load(name)
    report = linkscope(built.folder, "check", "--format", "json", "--", *built.command)
    assert bool(report.findings("error")) == (report.link["verdict"] == "FAILS")
    assert all(finding["advice"] for finding in report.findings("error", "risk"))
    for fix in report.link["fixes"]:
        mended = linkscope(built.folder, "check", *fix["flags"], "--", *built.command)
        assert (mended.status, fix["verdict"]) == (0, "LINKS")
