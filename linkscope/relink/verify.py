"""Ask the user's real nvlink about a what-if, and compare its answer with nvlink's part of the prediction."""

from __future__ import annotations

import os
import threading
from typing import NamedTuple

from linkscope.cleanup import temporary_folder
from linkscope.errors import LinkScopeError, describe_error
from linkscope.formats.names import printable
from linkscope.link.simulation import Simulation
from linkscope.model.faults.limits import ConstantCrash
from linkscope.model.links import DeviceLink, Driver, Link, NvlinkOptions, Standing
from linkscope.model.releases import release_name
from linkscope.model.results import NvlinkResult, Result, Verdict
from linkscope.relink.nvlink_process import find_nvlink, nvvm_folder, run_nvlink, why_no_verdict
from linkscope.relink.staging import StagingFolder
from linkscope.toolchain import installations
from linkscope.toolchain.installations import Installation


class Verification(NamedTuple):
    agrees: bool | None  # None if nvlink gave no verdict. An answer to an UNKNOWN contradicts nothing
    passed: bool = False  # on every target
    lines: tuple[str, ...] = ()  # of every target, also those after the first that fails
    command: tuple[str, ...] = ()  # for the first target that fails, or else the last
    remark: str = ""


class _RealLink(NamedTuple):
    """What the real nvlink did for one target."""

    simulated: NvlinkResult
    predicted: Verdict
    passed: bool
    lines: list[str]
    command: list[str]
    is_patched: bool


def verify(simulation: Simulation, cancel: threading.Event | None = None) -> Verification:
    result = simulation.result
    cancel = cancel or threading.Event()
    try:
        device = _device_link(simulation)
        installation = _users_installation(result.plan.original)
        links = [_really_link(simulation, run, device, installation, cancel) for run in result.runs]
    except (LinkScopeError, OSError, MemoryError) as error:
        return Verification(None, remark=f"Not verified: {printable(describe_error(error))}.")
    failed = [link for link in links if not link.passed]
    shown = failed[0] if failed else links[-1]
    return Verification(
        agrees=not any(map(_contradicts_prediction, links)),
        passed=not failed,
        lines=tuple(line for link in links for line in link.lines),
        command=tuple(shown.command),
        remark=" ".join(_remarks(result, installation, links)),
    )


def _device_link(simulation: Simulation) -> DeviceLink:
    result = simulation.result
    device = result.link.device
    if not device:
        raise LinkScopeError("this is a host link alone, which does not run nvlink")
    if not result.runs or not device.inputs:
        raise LinkScopeError("this link does not get as far as nvlink")
    if device.driver is Driver.CLANG:
        raise LinkScopeError("clang unpacks its device code for nvlink by itself")
    if any(simulation.unit(ref).outline.format == "coff" for ref in result.device_objects):
        raise LinkScopeError("the nvlink of Linux cannot read Windows objects")
    return device


def _users_installation(link: Link) -> Installation:
    """The nvcc of a pasted command, or else the one on PATH. One that only a build folder or log names is never run."""
    nvcc = link.toolkit.nvcc
    if link.standing is Standing.PASTED and nvcc and os.access(nvcc, os.X_OK):
        installation = installations.ask(nvcc, "")
    else:
        installation = installations.users_installation()
    if not installation.toolkit.nvcc:
        raise LinkScopeError("there is no nvcc on PATH, and so no nvlink to ask")
    return installation


def _really_link(
    simulation: Simulation, run: NvlinkResult, device: DeviceLink, installation: Installation, cancel: threading.Event
) -> _RealLink:
    result = simulation.result
    nvlink = find_nvlink(installation)
    options = device.options._replace(report_arch=device.options.report_arch or len(result.runs) > 1)
    arch = f"compute_{run.target.short}" if run.is_virtual else str(run.target)
    command = [nvlink, "-m64", f"--arch={arch}", *_option_words(options)]
    if options.lto:
        command.append(f"-nvvmpath={nvvm_folder(nvlink)}")
    with temporary_folder("linkscope-verify-") as folder:
        staging = StagingFolder(folder, simulation, run, installation.folders)
        staged = staging.lay_out(device)
        command += staged.words
        if not run.is_virtual:
            command += ["-o", "out.cubin"]
        ending = run_nvlink(command, folder, staged.library_path, cancel)
    expects_crash = any(isinstance(fault, ConstantCrash) for fault in run.faults)
    if reason := why_no_verdict(ending, nvlink, expects_crash):
        raise LinkScopeError(staging.with_original_paths(reason))
    lines = [printable(staging.with_original_paths(line)) for line in ending.diagnostics]
    if ending.signal_name:
        lines.append(f"nvlink was killed by a signal: {ending.signal_name} (target: {run.target})")
    return _RealLink(
        simulated=run,
        predicted=_predicted(result, run),
        passed=ending.status == 0,
        lines=lines,
        command=[staging.with_original_paths(word) for word in command],
        is_patched=staging.is_patched,
    )


def _option_words(options: NvlinkOptions) -> list[str]:
    switches = {
        "--register-link-binaries=registered.c": options.registers,
        "-g": options.debug,
        "-dlto": options.lto,
        "-r": options.relocatable,
        "-report-arch": options.report_arch,
        "-Werror": options.warnings_are_errors,
        "-w": options.disable_warnings,
        "--suppress-arch-warning": options.suppress_arch_warning,
        "--suppress-stack-size-warning": options.suppress_stack_warning,
        "--use-host-info": options.use_host_info,
        "--ignore-host-info": options.ignore_host_info,
        "--keep-system-libraries": options.keep_system_libraries,
    }
    words = [switch for switch, is_on in switches.items() if is_on]
    words += [f"--kernels-used={part}" for part in options.kernels_used]
    words += [f"--variables-used={part}" for part in options.variables_used]
    return words


def _predicted(result: Result, run: NvlinkResult) -> Verdict:
    """A doubt about nvcc's line is a doubt about what nvlink is given."""
    verdict = result.verdicts[str(run.target)]
    if verdict is Verdict.LINKS and result.verdicts.get("nvcc") is Verdict.UNKNOWN:
        return Verdict.UNKNOWN
    return verdict


def _contradicts_prediction(link: _RealLink) -> bool:
    if link.predicted is Verdict.UNKNOWN:
        return False
    if link.predicted is Verdict.LINKS:
        return not link.passed
    if link.passed:
        return True
    if link.simulated.doubts:  # it may have stopped at an error that the files could not show
        return False
    # To agree on a failure, nvlink has to name the same symbols too.
    symbols = {fault.symbol for fault in link.simulated.printed if fault.is_error and fault.prints_symbol}
    output = "\n".join(link.lines)
    return not all(printable(symbol) in output for symbol in symbols)


def _remarks(result: Result, installation: Installation, links: list[_RealLink]) -> list[str]:
    real_release, simulated_release = installation.toolkit.release, result.toolkit.release
    name = f"nvlink {release_name(real_release)}" if real_release else "nvlink"
    if disputed := [link for link in links if _contradicts_prediction(link)]:
        remarks = [f"The real {name} disagrees: it {_outcomes(disputed)}, and not as predicted."]
    elif any(link.predicted is Verdict.UNKNOWN for link in links):
        remarks = [f"The files could not tell. The real {name} {_outcomes(links)}."]
    else:
        remarks = [f"The real {name} agrees: it {_outcomes(links)}."]
    if real_release and simulated_release and real_release != simulated_release:
        remarks.append(f"The prediction is for CUDA {release_name(simulated_release)}, whose nvlink may differ.")
    if any(link.is_patched for link in links):
        remarks.append("It was given patched copies of the device code, so this tests the link and not the compiler.")
    if result.has_stub or result.has_host_link:
        remarks.append("The steps after nvlink were not run.")
    return remarks


def _outcomes(links: list[_RealLink]) -> str:
    """As in "passes on sm_75, sm_80 and fails on sm_90"."""
    outcomes = []
    if passing := [str(link.simulated.target) for link in links if link.passed]:
        outcomes.append(f"passes on {', '.join(passing)}")
    if failing := [str(link.simulated.target) for link in links if not link.passed]:
        outcomes.append(f"fails on {', '.join(failing)}")
    return " and ".join(outcomes)
