"""The facts about this machine that a simulation is told."""

from __future__ import annotations

import os

from linkscope.model.machine import Machine


def this_machine() -> Machine:
    has_gpu = os.path.exists("/dev/nvidiactl")
    try:
        return Machine(os.getcwd(), has_gpu)
    except FileNotFoundError:  # a clean rebuild has removed the current folder, so no relative path leads anywhere
        return Machine(has_gpu=has_gpu)
