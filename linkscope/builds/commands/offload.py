"""Compilers that run nvlink inside their own link: clang's new offload driver, nvc++ and nvfortran."""

from __future__ import annotations

import re
from collections.abc import Sequence

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.nvcc import device_output
from linkscope.model.links import DeviceLink, Driver, Link, NvlinkOptions

_CLANG_OFFLOAD = re.compile(r"--offload-link|--offload-new-driver|-fopenmp-targets=nvptx.*")
_NVHPC_OFFLOAD = re.compile(
    r"-(?:(?:acc|stdpar)(?:=.*gpu.*)?|cuda|mp=.*gpu.*|Mcuda(?:=.*)?|gpu=.*|ta=(?:tesla|nvidia).*)"
)


def with_offload_link(link: Link, context: Context, *, may_be_nvhpc: bool) -> Link:
    """Add the device link that the compiler would run before this host link, if any."""
    if not (host := link.host):
        return link
    doubts = link.doubts
    if any(map(_CLANG_OFFLOAD.fullmatch, host.command)):
        driver, targets = Driver.CLANG, _clang_targets(host.command)
    elif may_be_nvhpc and (flags := " ".join(filter(_NVHPC_OFFLOAD.fullmatch, host.command))):
        if "nordc" in flags:
            return link
        driver, targets = Driver.NVHPC, [f"sm_{number}" for number in re.findall(r"\bcc(\d{2,3}[af]?)\b", flags)]
        doubts += ("nvc++ and nvfortran add device libraries of their own, which the link line does not show",)
    else:
        return link
    inputs = tuple(one._replace(group=0, whole=False, static=False) for one in host.inputs)
    options = NvlinkOptions(lto=any(word.startswith("-foffload-lto") for word in host.command))
    device = DeviceLink(inputs, host.folders, tuple(dict.fromkeys(targets)), options, driver, command=host.command)
    host = host._replace(inputs=(device_output(context), *host.inputs))
    return link._replace(device=device, host=host, doubts=doubts)


def _clang_targets(words: Sequence[str]) -> list[str]:
    flags = [word for word in words if word.startswith(("--offload-arch=", "--cuda-gpu-arch="))]
    return re.findall(r"sm_\d+[af]?", " ".join(flags))
