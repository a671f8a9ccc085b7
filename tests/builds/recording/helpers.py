import subprocess
import sys
from pathlib import Path

import linkscope
from linkscope.builds.recording import links_file

# This finds the package under test whatever the folder and the environment are.
_MAIN = f"""
import sys
sys.path.insert(0, {str(Path(linkscope.__file__).parent.parent)!r})
from linkscope.cli.main import main
main()
"""
RECORD = [sys.executable, "-c", _MAIN, "record", "--"]


def outcome(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    return done.returncode, done.stdout, done.stderr


def record(script, folder, **options):
    return outcome([*RECORD, "sh", "-c", script], folder, **options)


def recorded(folder):
    """The names of the files that the recorded commands write."""
    return sorted(Path(command.output).name for command in links_file.load(str(folder)))
