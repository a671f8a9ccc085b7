"""Ask the user's real nvlink about a what-if, and compare its answer with nvlink's part of the prediction."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.formats.names import printable
from linkscope.link.model import Kind, Verdict
from linkscope.link.nvlink import Run
from linkscope.link.result import Result
from linkscope.model.links import DeviceLink, Driver, Link, NvlinkOptions, Standing
from linkscope.relink.staging import Stage
from linkscope.toolchain import installations
from linkscope.toolchain.installations import Installation
from linkscope.toolchain.releases import spelled

_POLL_SECONDS = 0.05
_DIAGNOSTIC = re.compile(r"(?:nvlink|ptxas)\b")
_UNNAMED = (Kind.KERNEL_MISMATCH, Kind.CONSTANT_CRASH)  # nvlink does not print their mangled names
_SWITCHES = {
    "registers": "--register-link-binaries=registered.c",
    "debug": "-g",
    "lto": "-dlto",
    "relocatable": "-r",
    "report_arch": "-report-arch",
    "warnings_are_errors": "-Werror",
    "disable_warnings": "-w",
    "suppress_arch_warning": "--suppress-arch-warning",
    "suppress_stack_warning": "--suppress-stack-size-warning",
    "use_host_info": "--use-host-info",
    "ignore_host_info": "--ignore-host-info",
    "keep_system_libraries": "--keep-system-libraries",
}


class Verification(NamedTuple):
    agrees: bool | None  # None if nvlink could not be run. An answer to an UNKNOWN contradicts nothing
    passed: bool = False  # on every target
    lines: tuple[str, ...] = ()  # of every target, also those after the first that fails
    command: tuple[str, ...] = ()  # for the first target that fails, or else the last
    remark: str = ""


class _Answer(NamedTuple):
    run: Run
    passed: bool
    lines: list[str]
    command: list[str]
    is_patched: bool


def verify(result: Result, cancel: threading.Event | None = None) -> Verification:
    try:
        device = _device_link(result)
        installation = _users_installation(result.plan.original)
        answers = [_ask(result, run, device, installation, cancel or threading.Event()) for run in result.runs]
    except (LinkScopeError, OSError) as error:
        return Verification(None, remark=f"Not verified: {error}.")
    failed = [answer for answer in answers if not answer.passed]
    disputed = [answer for answer in answers if _contradicts(answer, _predicted(result, answer.run))]
    return Verification(
        agrees=not disputed,
        passed=not failed,
        lines=tuple(line for answer in answers for line in answer.lines),
        command=tuple((failed or answers[-1:])[0].command),
        remark=" ".join(_remarks(result, installation, answers, disputed)),
    )


def _device_link(result: Result) -> DeviceLink:
    device = result.link.device
    if not device:
        raise LinkScopeError("this is a host link alone, which does not run nvlink")
    if not result.runs or not device.inputs:
        raise LinkScopeError("this link does not get as far as nvlink")
    if device.driver is Driver.CLANG:
        raise LinkScopeError("clang unpacks its device code for nvlink by itself")
    if any(entry.unit.outline.format == "coff" for entry in result.entries):
        raise LinkScopeError("the nvlink of Linux cannot read Windows objects")
    return device


def _users_installation(link: Link) -> Installation:
    """Only a pasted command is the user's own word. A program that a build folder or a log names is never run."""
    named = link.toolkit.nvcc if link.standing is Standing.PASTED else ""
    found = installations.ask(named, "") if named and os.access(named, os.X_OK) else installations.users_installation()
    if not found.toolkit.nvcc:
        raise LinkScopeError("there is no nvcc on PATH, and so no nvlink to ask")
    return found


def _nvlink_of(installation: Installation) -> str:
    """nvcc may be a script. It spells its library folders from the folder where the real programs are."""
    homes = [folder.partition("/../")[0] for folder in installation.folders]
    homes.append(os.path.dirname(os.path.realpath(installation.toolkit.nvcc)))
    if not (nvlink := installations.on_path("nvlink", os.pathsep.join(homes))):
        raise LinkScopeError(f"there is no nvlink beside {installation.toolkit.nvcc}")
    return nvlink


def _ask(result: Result, run: Run, device: DeviceLink, installation: Installation, cancel: threading.Event) -> _Answer:
    nvlink = _nvlink_of(installation)
    options = device.options._replace(report_arch=device.options.report_arch or len(result.runs) > 1)
    arch = f"compute_{run.target.short}" if run.links_nothing else str(run.target)
    command = [nvlink, "-m64", f"--arch={arch}", *_option_words(options)]
    if options.lto:
        command.append(f"-nvvmpath={os.path.dirname(nvlink)}/../nvvm")
    with tempfile.TemporaryDirectory(prefix="linkscope-verify-") as folder:
        stage = Stage(folder, result, run, installation.folders)
        words, library_path = stage.lay_out(device)
        command += [
            *words,
            *(() if run.links_nothing else ("-o", "out.cubin")),
        ]
        environment = {
            **os.environ,
            "TMPDIR": folder,
            "LIBRARY_PATH": ":".join(library_path),
            "PATH": os.pathsep.join((os.path.dirname(nvlink), os.environ.get("PATH", ""))),  # for ptxas
        }
        status, output = _execute(command, folder, environment, cancel)
    lines = [printable(stage.relabelled(line)) for line in output.splitlines() if _DIAGNOSTIC.match(line)]
    if status < 0:
        lines.append(f"nvlink was killed by a signal: {signal.strsignal(-status)} (target: {run.target})")
    return _Answer(run, status == 0, lines, list(map(stage.relabelled, command)), stage.is_patched)


def _option_words(options: NvlinkOptions) -> list[str]:
    words = [word for option, word in _SWITCHES.items() if getattr(options, option)]
    words += [f"--kernels-used={part}" for part in options.kernels_used]
    return words + [f"--variables-used={part}" for part in options.variables_used]


def _execute(command: list[str], folder: str, environment: dict[str, str], cancel: threading.Event) -> tuple[int, str]:
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # so that the ptxas which it starts can be stopped with it
    ) as process:
        try:
            while not cancel.is_set():
                with suppress(subprocess.TimeoutExpired):
                    output, _ = process.communicate(timeout=_POLL_SECONDS)
                    return process.returncode, os.fsdecode(output)
            raise LinkScopeError("cancelled")
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def _predicted(result: Result, run: Run) -> Verdict:
    verdict = result.verdicts[str(run.target)]
    return Verdict.UNKNOWN if verdict is Verdict.LINKS and result.verdicts.get("nvcc") is Verdict.UNKNOWN else verdict


def _contradicts(answer: _Answer, predicted: Verdict) -> bool:
    """To agree on a failure, nvlink has to name the same symbols too."""
    if predicted is not Verdict.FAILS:
        return predicted is Verdict.LINKS and not answer.passed
    named = {fault.symbol for fault in answer.run.printed if fault.is_error and fault.kind not in _UNNAMED}
    output = "\n".join(answer.lines)
    return answer.passed or (not answer.run.doubts and not all(printable(name) in output for name in named))


def _remarks(result: Result, installation: Installation, answers: list[_Answer], disputed: list[_Answer]) -> list[str]:
    def said(group: list[_Answer]) -> str:
        outcomes = (("passes", True), ("fails", False))
        targets = {word: [str(one.run.target) for one in group if one.passed is passed] for word, passed in outcomes}
        return " and ".join(f"{word} on {', '.join(names)}" for word, names in targets.items() if names)

    real, simulated = installation.toolkit.release, result.toolkit.release
    name = f"nvlink {spelled(real)}" if real else "nvlink"
    unknown = [answer for answer in answers if _predicted(result, answer.run) is Verdict.UNKNOWN]
    if disputed:
        remarks = [f"The real {name} disagrees: it {said(disputed)}, and not as predicted."]
    elif unknown:
        remarks = [f"The files could not tell. The real {name} {said(answers)}."]
    else:
        remarks = [f"The real {name} agrees: it {said(answers)}."]
    if real and simulated and real != simulated:
        remarks.append(f"The prediction is for CUDA {spelled(simulated)}, whose nvlink may differ.")
    if any(answer.is_patched for answer in answers):
        remarks.append("It was given patched copies of the device code, so this tests the link and not the compiler.")
    if result.has_stub or result.host:
        remarks.append("The steps after nvlink were not run.")
    return remarks
