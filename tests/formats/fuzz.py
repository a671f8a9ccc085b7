"""One entry point for the property tests and for atheris.

`python -m tests.formats.fuzz CORPUS_FOLDER [libFuzzer options]` needs `pip install atheris`.
"""

import sys
import tempfile
from contextlib import suppress


def survive(data, folder):
    """Read and link these bytes. Nothing but a FormatError may come of it, and damage must not pass as LINKS."""
    from linkscope.errors import FormatError
    from linkscope.model.results import Verdict
    from linkscope.store.store import Store, Unit
    from tests.formats.samples import read_everything
    from tests.toolkit import simulator_for

    name = "fuzzed.a" if data.startswith(b"!<") else "fuzzed.fatbin" if data.startswith(b"P\xed") else "fuzzed.o"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        with open(f"{scratch}/{name}", "wb") as file:
            file.write(data)
        stored = Store().file(f"{scratch}/{name}")
        for unit in stored.units:
            for read in (read_everything, Unit.host_references, Unit.device_twins, Unit.host_lines, Unit.device_lines):
                with suppress(FormatError):
                    read(unit)
        result = simulator_for(f"nvcc -dlink -arch=sm_80 {name}", scratch).simulate()
    if stored.error or (stored.units and stored.units[0].error):
        assert result.verdict is not Verdict.LINKS
    return result.verdict


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["linkscope.formats", "linkscope.link"]):
        import linkscope.link.simulator  # noqa: F401

    atheris.Setup(sys.argv, lambda data: survive(data, None))
    atheris.Fuzz()
