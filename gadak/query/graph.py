"""The SQL aggregate `reachable(from, to)`, which follows chains such as those of blockers.

A recursive query would make a row for every pair of nodes, which is millions for one long chain.
"""

import json
from collections.abc import Iterator

MAX_LISTED = 100

Node = str | int | float
Graph = dict[Node, list[Node]]


class Reachable:
    """Gives a JSON array with an object for each node that has an edge leading from it.

    `node` is the node, `count` how many others it leads to, `nearest` the first of those between
    spaces, and `in_cycle` whether it leads back to itself.
    """

    def __init__(self) -> None:
        self._edges: Graph = {}

    def step(self, source: Node | None, target: Node | None) -> None:
        if source is not None and target is not None:
            self._edges.setdefault(source, []).append(target)
            self._edges.setdefault(target, [])

    def finalize(self) -> str:
        edges, found = self._edges, []
        reached: dict[Node, int] = {}  # the nodes that each leads to, with one bit for each
        for group in reversed(list(_strong_components(edges))):
            bits = ((1 << len(group)) - 1) << len(reached)
            for node in group:
                for target in edges[node]:
                    bits |= reached.get(target, 0)
            reached |= dict.fromkeys(group, bits)
            found += [
                {
                    "node": node,
                    "count": bits.bit_count() - 1,
                    "nearest": " ".join(map(str, _nearest(edges, node))),
                    "in_cycle": len(group) > 1 or node in edges[node],
                }
                for node in group
                if edges[node]
            ]
        return json.dumps(found)


def _strong_components(edges: Graph) -> Iterator[list[Node]]:
    """Yield the groups of nodes that all lead to each other, each before those that it leads to.

    This is Kosaraju's algorithm.
    """
    sources: Graph = {node: [] for node in edges}
    for node, targets in edges.items():
        for target in targets:
            sources[target].append(node)
    seen: set[Node] = set()
    order = [node for start in edges for node in _depth_first(edges, start, seen)]
    seen.clear()
    return filter(None, (list(_depth_first(sources, start, seen)) for start in reversed(order)))


def _depth_first(edges: Graph, start: Node, seen: set[Node]) -> Iterator[Node]:
    """Yield the nodes from `start` on that are not yet seen, each after those below it."""
    path = [] if start in seen else [(start, iter(edges[start]))]
    seen.add(start)
    while path:
        target = next((each for each in path[-1][1] if each not in seen), None)
        if target is None:
            yield path.pop()[0]
        else:
            seen.add(target)
            path.append((target, iter(edges[target])))


def _nearest(edges: Graph, start: Node) -> list[Node]:
    queue, seen = [start], {start}
    for node in queue:
        for target in edges[node]:
            if len(queue) > MAX_LISTED:
                return queue[1:]
            if target not in seen:
                seen.add(target)
                queue.append(target)
    return queue[1:]
