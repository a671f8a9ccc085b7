"""Compilers that run nvlink inside their own link: clang's new offload driver, nvc++ and nvfortran."""

from __future__ import annotations

import re

from linkscope.builds.commands.context import Context
from linkscope.model.links import DeviceLink, Driver, HostLink, Link, NvlinkOptions

_CLANG_OFFLOAD = re.compile(r"--offload-link|--offload-new-driver|-fopenmp-targets=nvptx.*")
_NVHPC_OFFLOAD = re.compile(
    r"-(?:(?:acc|stdpar)(?:=.*gpu.*)?|cuda|mp=.*gpu.*|Mcuda(?:=.*)?|gpu=.*|ta=(?:tesla|nvidia).*)"
)
_NVHPC_DOUBT = "nvc++ and nvfortran add device libraries of their own, which the link line does not show"


def with_offload_link(link: Link, context: Context, *, may_be_nvhpc: bool) -> Link:
    """Add the device link that the compiler would run before this host link, if any."""
    host = link.host
    if not host:
        return link
    if any(map(_CLANG_OFFLOAD.fullmatch, host.command)):
        flags = " ".join(word for word in host.command if word.startswith(("--offload-arch=", "--cuda-gpu-arch=")))
        return _with_device_link(link, host, context, Driver.CLANG, re.findall(r"sm_\d+[af]?", flags))
    if may_be_nvhpc:
        flags = " ".join(filter(_NVHPC_OFFLOAD.fullmatch, host.command))
        if flags and "nordc" not in flags:
            targets = [f"sm_{number}" for number in re.findall(r"\bcc(\d{2,3}[af]?)\b", flags)]
            link = link._replace(doubts=(*link.doubts, _NVHPC_DOUBT))
            return _with_device_link(link, host, context, Driver.NVHPC, targets)
    return link


def _with_device_link(link: Link, host: HostLink, context: Context, driver: Driver, targets: list[str]) -> Link:
    device = DeviceLink(
        inputs=tuple(one._replace(group=0, whole=False, static=False) for one in host.inputs),
        folders=host.folders,
        targets=tuple(dict.fromkeys(targets)),
        options=NvlinkOptions(lto=any(word.startswith("-foffload-lto") for word in host.command)),
        driver=driver,
        command=host.command,
    )
    return link._replace(device=device, host=host._replace(inputs=(context.temporary_device_output(), *host.inputs)))
