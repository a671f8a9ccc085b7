"""Logs as Windows shells save them."""

import re

import pytest

from linkscope.logs.explain import explain_log
from linkscope.logs.log_text import text_of
from linkscope.report.explanation import explanation_text

FIRST = "C:/Program Files/Third Party/sdk 2/lib/filters.lib:median.cu.obj"
SECOND = "C:/Users/Zoë Smith/source/repos/image tools/x64/Release/sharpen.cu.obj"
LONG_NAME = "_ZN" + "9namespace" * 14 + "6kGaussE"
MESSAGES = [
    f"nvlink error   : Multiple definition of '{symbol}' in '{SECOND}', first defined in '{FIRST}' (target: sm_86)"
    for symbol in ("_ZN3sdk6kGaussE", LONG_NAME)
]
ERROR_RECORD = """At line:1 char:1
+ nvcc -dlink @objects 2>&1 > build.log
+ ~~~~~~~~~~~~~~~~~~~~~~~~~
    + CategoryInfo          : NotSpecified: (nvlink error   ...target: sm_86):String) [], RemoteException
    + FullyQualifiedErrorId : NativeCommandError
 """


def explained(data):
    return explanation_text(explain_log(text_of(data)))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("appended", ["ok\n", MESSAGES[0] + "\n", MESSAGES[0] + "\r\n"])
def test_utf8_appended_to_utf16(appended, encoding):
    utf16_part = "Zoë\r\n以上 地上\r\n"
    data = f"\ufeff{utf16_part}".encode(encoding) + appended.encode()
    assert text_of(data) == text_of((utf16_part + appended).encode())
    assert text_of(data + utf16_part.encode(encoding)) == text_of((utf16_part + appended + utf16_part).encode())


def test_utf16_appended_to_utf8():
    plain = "nvlink error   : Undefined reference to '_Z1fv' in 'a.o'\r\n"
    assert explained(b"make\n" + plain.encode("utf-16")) == explained(plain.encode())


def word_wrapped(message, width):
    """Break after a space. A word that is longer than a line starts where it is, and is cut at the width."""
    lines = [""]
    for word in re.findall(r"\S+ *", message):
        if len(lines[-1]) + len(word) > width >= len(word):
            lines.append("")
        lines[-1] += word
        while len(lines[-1]) > width:
            lines[-1:] = [lines[-1][:width], lines[-1][width:]]
    return lines


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("width", [79, 90, 100, 119, 135, 160])
def test_word_wrap_of_powershell(width, has_record):
    lines = [
        "  Building a project whose standard output is never wrapped. " * 4 + "Done.",
        *word_wrapped(f"nvcc : {MESSAGES[0]}", width),
        *([ERROR_RECORD] if has_record else []),
        *word_wrapped(MESSAGES[1], width),
    ]
    expected = explained("\n".join(MESSAGES).encode())
    assert "Program Files/Third Party" in expected
    assert explained("\n".join(lines).replace("\n", "\r\n").encode("utf-16")) == expected
