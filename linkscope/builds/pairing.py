"""Joining a build's separate commands into link steps, and giving each step a name of its own."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from linkscope.model.links import DeviceLink, Driver, Input, Link, Role

_CMAKE_DEVICE_OUTPUT = "cmake_device_link.o"


def inputs_of(link: Link) -> list[Input]:
    return [one for stage in (link.device, link.host) if stage for one in stage.inputs]


def paired(links: Iterable[Link]) -> list[Link]:
    """Each device link joins every host link that takes its output. What finds no partner stands alone."""
    links = _with_nvlink_runs_merged(list(links))
    makers = {link.device.output: link for link in links if link.device and not link.host and link.device.output}
    steps, consumed = [], set()
    for link in links:
        taken = [one.path for one in link.host.inputs if one.path in makers] if link.host and not link.device else []
        consumed.update(taken)
        steps += [_joined(makers[output], link) for output in dict.fromkeys(taken)] or [link]
    return [step for step in steps if step.host or not step.device or step.device.output not in consumed]


def _joined(first: Link, second: Link) -> Link:
    assert first.device
    assert second.host
    output = first.device.output
    inputs = tuple(one._replace(role=Role.DEVICE_OUTPUT) if one.path == output else one for one in second.host.inputs)
    return first._replace(
        name=second.name,
        host=second.host._replace(inputs=inputs),
        doubts=first.doubts + second.doubts,
    )


def _with_nvlink_runs_merged(links: list[Link]) -> list[Link]:
    """A build that calls nvlink by itself does so once for each target."""
    merged: dict[object, Link] = {}
    taken = (one.path for link in links if link.host for one in link.host.inputs)
    stubs = {_from_cmake_files(path): path for path in taken if path.endswith(_CMAKE_DEVICE_OUTPUT)}
    for index, link in enumerate(links):
        if not (device := link.device) or device.driver is not Driver.NVLINK:
            merged[index] = link
            continue
        key = (device.inputs, device.options, os.path.dirname(device.output))
        if key in merged and (earlier := merged[key].device):
            targets = tuple(dict.fromkeys(earlier.targets + device.targets))
            merged[key] = merged[key]._replace(device=earlier._replace(targets=targets))
        else:
            merged[key] = link._replace(device=_with_cmake_stub(device, stubs))
    return list(merged.values())


def _with_cmake_stub(device: DeviceLink, stubs: dict[str, str]) -> DeviceLink:
    """For clang, CMake does what nvcc would: it wraps nvlink's cubins and the registration stub in one object."""
    if "/CMakeFiles/" not in device.output:
        return device
    beside = os.path.join(os.path.dirname(device.output), _CMAKE_DEVICE_OUTPUT)
    return device._replace(driver=Driver.NVCC, output=stubs.get(_from_cmake_files(beside), beside))


def _from_cmake_files(path: str) -> str:
    """CMake 3 with Ninja keeps that object in the top folder's CMakeFiles, and the cubins in the target's."""
    return path.rpartition("/CMakeFiles/")[2]


def latest(links: Iterable[Link]) -> list[Link]:
    """Of the commands that write one file, the last counts."""
    return list({_identity(link): link for link in links}.values())


def _identity(link: Link) -> object:
    if link.host:
        return link.host.output
    if link.device and link.device.output:
        return link.device.output, link.device.targets if link.device.driver is Driver.NVLINK else ()
    return link.folder, link.name


def uniquely_named(links: Sequence[Link]) -> list[Link]:
    """Links of one name get the part of their folders that tells them apart, and failing that a number."""
    namesakes: dict[str, list[str]] = {}
    for link in links:
        namesakes.setdefault(link.name, []).append(_place(link))
    shared = {name: os.path.commonpath(places) for name, places in namesakes.items()}
    named, seen = [], Counter[str]()
    for link in links:
        name = os.path.join(_place(link)[len(shared[link.name]) :].lstrip("/"), link.name)
        seen[name] += 1
        named.append(link._replace(name=name if seen[name] == 1 else f"{name}#{seen[name]}"))
    return named


def _place(link: Link) -> str:
    outputs = [stage.output for stage in (link.host, link.device) if stage and stage.output]
    return os.path.dirname(outputs[0]) if outputs else link.folder
