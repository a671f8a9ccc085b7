"""CUDA releases such as 12.4."""

from __future__ import annotations

Release = tuple[int, int]


def release_name(release: Release) -> str:
    major, minor = release
    return f"{major}.{minor}"
