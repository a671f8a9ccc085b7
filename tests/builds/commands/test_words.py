"""Quoting and response files."""

import os
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkscope.builds.commands.words import split_shell
from linkscope.errors import LinkScopeError
from tests.builds.helpers import parse, write


@pytest.mark.parametrize("tool", ["nvcc -dlink -optf ", "g++ @"])
def test_bad_response_files(tool, tmp_path):
    mention = tool.rpartition("dlink")[2].replace("g++", "")
    write(tmp_path, {"self": f"{mention}./self", "wide": "a.o".encode("utf-16"), "bomb9": "a.o", "huge": ""})
    write(tmp_path, {f"bomb{n}": f"{mention}bomb{n + 1} " * 9 for n in range(9)})
    os.truncate(tmp_path / "huge", 1 << 32)
    os.mkfifo(tmp_path / "pipe")
    os.symlink("loop", tmp_path / "loop")
    for name, cause in {"self": "includes itself", "absent": "cannot be opened", "loop": "symbolic links"}.items():
        assert cause in parse(f"{tool}{name}", tmp_path).refusal
    for name, cause in {
        "wide": "UTF-16",
        "bomb0": "exceed",
        "huge": "limit",
        "pipe": "regular",
        "/dev/zero": "regular",
    }.items():
        with pytest.raises(LinkScopeError, match=cause):
            parse(f"{tool}{name}", tmp_path)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab '\"\\$`*;&|<>()#é", max_size=6), min_size=1, max_size=4))
def test_shell_quoting_is_undone(words):
    (command,) = split_shell(shlex.join(words) + " 2>&1 >log # done")
    assert command == (tuple(words), (), (), ())
