import shlex
import subprocess

from linkscope.builds.commands.parse import parse_command
from linkscope.model.links import Role
from linkscope.targets import find_links


def parse(line, folder="/project"):
    return parse_command(shlex.split(line), str(folder))


def links_of(*targets):
    return find_links([str(target) for target in targets])


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def shell(line, folder):
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_of(stage):
    return [one.name for one in stage.inputs if one.path and one.role is Role.USER]


def by_name(links):
    return {link.name: link for link in links}


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
