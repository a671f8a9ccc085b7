"""Rules for the code as a whole. The order of the packages is in the import contracts of pyproject.toml."""

import ast
from graphlib import TopologicalSorter

from tests.toolkit import ROOT


def parsed_modules():
    modules = {}
    for path in sorted((ROOT / "linkscope").rglob("*.py")):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        modules[name.removesuffix(".__init__")] = ast.parse(path.read_text())
    return modules


MODULES = parsed_modules()


def imports_of(tree):
    """Also those inside functions and under TYPE_CHECKING."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in MODULES else node.module


def test_modules_import_one_another_without_a_cycle():
    graph = {name: MODULES.keys() & imports_of(tree) for name, tree in MODULES.items()}
    in_order = TopologicalSorter(graph).static_order()  # raises CycleError, which names the modules
    assert set(in_order) == set(MODULES)


def type_names(tree):
    """Classes, and aliases such as `Stage = Literal[...]`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield node.name
    for node in tree.body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Subscript):
            names = [target.id for target in node.targets if isinstance(target, ast.Name)]
            yield from (name for name in names if name.lstrip("_")[:1].isupper() and not name.isupper())


def test_no_type_name_is_used_twice():
    modules_by_name = {}
    for module, tree in MODULES.items():
        for name in type_names(tree):
            modules_by_name.setdefault(name.lstrip("_"), []).append(module)
    assert {name: modules for name, modules in modules_by_name.items() if len(modules) > 1} == {}
