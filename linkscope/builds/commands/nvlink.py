"""nvlink's own command line, whether a build wrote it or nvcc did."""

from __future__ import annotations

from collections.abc import Sequence

from linkscope.builds.commands.context import Context, NotALinkError, not_understood
from linkscope.builds.commands.nvidia_options import FILE, NVLINK, UNKNOWN, expand_options_files, items
from linkscope.model.links import DeviceLink, Driver, Input, Link, NvlinkOptions
from linkscope.toolchain.installations import Installation


def read_nvlink_words(words: Sequence[str], context: Context) -> tuple[DeviceLink, list[str]]:
    """The link, and what is in doubt about it."""
    inputs, doubts = [], []
    values: dict[str, list[str]] = {}
    words = expand_options_files(words, context)
    for name, value in NVLINK.options(words):
        if name == FILE:
            inputs.append(context.file(value))
        elif name == "library":
            inputs += [Input(f"-l{library}") for library in items(value)]
        elif name == UNKNOWN:
            doubts.append(not_understood(value))
        else:
            values.setdefault(name, []).extend([value] if name == "output-file" else items(value))
    options = NvlinkOptions(
        debug="debug" in values,
        lto="dlto" in values or "link-time-opt" in values,
        relocatable="relocatable-link" in values,
        shared="shared" in values,
        report_arch="report-arch" in values,
        warnings_are_errors="warning-as-error" in values,
        disable_warnings="disable-warnings" in values,
        suppress_arch_warning="suppress-arch-warning" in values,
        suppress_stack_warning="suppress-stack-size-warning" in values,
        use_host_info="use-host-info" in values,
        ignore_host_info="ignore-host-info" in values,
        keep_system_libraries="keep-system-libraries" in values,
        registers="register-link-binaries" in values,
        kernels_used=tuple(values.get("kernels-used", ())),
        variables_used=tuple(values.get("variables-used", ())),
    )
    folders = context.folders(values.get("library-path", ()))
    output = context.locate(values["output-file"][-1]) if "output-file" in values else ""
    targets = tuple(values.get("arch", ())[-1:])
    return DeviceLink(tuple(inputs), folders, targets, options, Driver.NVLINK, output, tuple(words)), doubts


def parse_nvlink(words: Sequence[str], context: Context, installation: Installation) -> Link:
    if {"--version", "-V", "--help", "-h"}.intersection(words):
        raise NotALinkError(f"this {words[0]} command does not link")
    device, doubts = read_nvlink_words(words[1:], context)
    if not device.output and not "".join(device.targets).startswith("compute_"):
        doubts.append("nvlink is given no output file")
    if not device.targets:
        doubts.append("nvlink is given no -arch")
    folders = device.folders + context.environment_folders()
    device = device._replace(folders=folders, command=(words[0], *device.command))
    return Link("", context.folder, device, None, installation.toolkit, doubts=tuple(doubts))
