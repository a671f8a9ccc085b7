"""A drawing of the routes by which libraries come to be on a link line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from linkscope.model.links import Link

_MOST_LINES = 40


def routes(link: Link, paths: Iterable[str]) -> list[str]:
    """The part of the library graph that leads from the link's target to these files."""
    marked = set(filter(None, map(link.records.target_of, paths)))
    links = link.records.library_graph() if marked else {}
    top = link.records.target_of(link.host.output if link.host else "") or link.name
    if top not in links:
        return []
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_edges_from((name, need) for name, needs in links.items() for need in needs)
    graph.add_node(top)
    leading = marked.union(*(networkx.ancestors(graph, name) for name in marked if name in graph))
    graph = networkx.DiGraph(graph.subgraph(leading & (networkx.descendants(graph, top) | {top})))
    if top not in graph or len(graph) < 2:
        return []
    if networkx.is_directed_acyclic_graph(graph):
        # Build systems list indirect dependencies too.
        graph = networkx.transitive_reduction(graph)
    needs = {name: sorted(graph.successors(name)) for name in graph}
    return list(_tree(needs, marked, [top], "", set()))[:_MOST_LINES]


def _tree(
    needs: dict[str, list[str]], marked: set[str], path: list[str], indent: str, drawn: set[str]
) -> Iterator[str]:
    name = path[-1]
    remark = " (a cycle)" if name in path[:-1] else " (again: a diamond)" if name in drawn else ""
    yield indent + name + remark + ("  <-" if name in marked else "")
    if not remark and len(path) < _MOST_LINES:
        drawn.add(name)
        below = indent.replace("├─ ", "│  ").replace("└─ ", "   ")
        for need in needs[name]:
            yield from _tree(needs, marked, [*path, need], below + ("└─ " if need == needs[name][-1] else "├─ "), drawn)
