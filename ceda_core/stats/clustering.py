"""Ward trees over weighted points, in memory that does not grow with the number of patients."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MAX_LEAVES = 600
"""A picture has fewer pixel rows than this, and Ward's method needs its square in memory."""


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree. Its m leaves are nodes 0 to m − 1, merge i is node m + i, the root is last."""

    children: Indices
    """For each merge, the node drawn first and the node drawn second."""
    heights: Floats
    """For each node, in the units of SciPy's Ward linkage."""
    sizes: Indices
    """For each node, the weight under it."""

    @property
    def leaves(self) -> int:
        """The number of leaves."""
        return len(self.children) + 1

    @property
    def root(self) -> int:
        """The node that holds every leaf."""
        return len(self.sizes) - 1

    def halves(self, node: int) -> list[int]:
        """A node's two children; none for a leaf."""
        return self.children[node - self.leaves].tolist() if node >= self.leaves else []

    @cached_property
    def starts(self) -> Indices:
        """For each node, the weight that is drawn before it."""
        starts = np.zeros(len(self.sizes), np.intp)
        for node in range(self.root, self.leaves - 1, -1):
            first, second = self.halves(node)
            starts[first], starts[second] = starts[node], starts[node] + self.sizes[first]
        return starts

    def cut(self, count: int) -> list[int]:
        """Up to `count` nodes that cover the leaves, in order: the highest merges undone."""
        nodes = [self.root]
        while len(nodes) < count and (merges := [n for n in nodes if n >= self.leaves]):
            highest = max(merges, key=lambda node: self.heights[node])
            at = nodes.index(highest)
            nodes[at : at + 1] = self.halves(highest)
        return nodes

    def cut_by_size(self, least: int) -> list[int]:
        """The finest nodes that cover the leaves with at least `least` weight each, in order."""
        nodes, waiting = [], [self.root]
        while waiting:
            halves = self.halves(node := waiting.pop())
            if halves and self.sizes[halves].min() >= least:
                waiting += halves[::-1]
            else:
                nodes.append(node)
        return nodes

    def links(self) -> Floats:
        """A row for each merge: its children's two positions and two heights, then its own."""
        middle = self.starts + self.sizes / 2
        return np.column_stack(
            [middle[self.children], self.heights[self.children], self.heights[self.leaves :]]
        )


def ward(squared: Floats, weights: Indices, scores: Floats, sides: NDArray | None = None) -> Tree:
    """Ward's tree of points that each stand for `weights` equal ones, from squared distances.

    Of two children, the one with the higher mean score is drawn first. Points with different
    `sides` are merged only when nothing else is left.
    """
    m = len(weights)
    size, total = weights.astype(float), weights * scores.astype(float)
    cost = 2 * squared * np.outer(size, size) / np.add.outer(size, size)
    np.fill_diagonal(cost, np.inf)
    apart = np.zeros((m, m)) if sides is None else np.where(sides[:, None] != sides, np.inf, 0)
    node, children = np.arange(m), np.zeros((m - 1, 2), np.intp)
    heights, sizes = np.zeros(2 * m - 1), np.append(weights, np.zeros(m - 1, np.intp))
    for merge in range(m - 1):
        allowed = cost if sides is None or np.isinf(cost + apart).all() else cost + apart
        a, b = divmod(int(allowed.argmin()), m)
        pair = [a, b] if total[a] / size[a] >= total[b] / size[b] else [b, a]
        children[merge] = node[pair]
        heights[m + merge] = max(np.sqrt(max(cost[a, b], 0)), *heights[node[pair]])
        sizes[m + merge] = size[a] + size[b]
        # The Lance-Williams update. The merged cluster takes a's place.
        joined = (size[a] + size) * cost[a] + (size[b] + size) * cost[b] - size * cost[a, b]
        cost[a] = cost[:, a] = joined / (size[a] + size[b] + size)
        cost[b] = cost[:, b] = np.inf
        node[a], size[a], total[a] = m + merge, size[a] + size[b], total[a] + total[b]
    if sides is not None and len(set(sides.tolist())) > 1:
        heights[-1] = max(heights[-1], 1.1 * heights[:-1].max(), 1)
    return Tree(children, heights, sizes)


def squared_distances(products: Floats) -> Floats:
    """Squared Euclidean distances from a matrix of inner products."""
    lengths = np.diag(products)
    return np.maximum(lengths[:, None] + lengths - 2 * products, 0)


def cluster_patterns(
    points: NDArray[np.uint8], weights: Indices, scores: Floats
) -> tuple[Tree, Indices]:
    """A Ward tree of distinct patterns, and each pattern's leaf.

    Up to `MAX_LEAVES` patterns it is exact. Beyond, like patterns first share a leaf.
    """
    exact = len(points) <= MAX_LEAVES
    leaf = np.arange(len(points)) if exact else _cells(points, weights)
    sizes = np.bincount(leaf, weights)
    centres = np.column_stack([np.bincount(leaf, weights * column) / sizes for column in points.T])
    # Rounded, so that tied merges fall the same way whatever order the products were summed in.
    squared = squared_distances(centres @ centres.T).round(9)
    return ward(squared, sizes.astype(np.intp), np.bincount(leaf, weights * scores) / sizes), leaf


def _cells(points: NDArray[np.uint8], weights: Indices) -> Indices:
    """Halve the cell with the most variance, along its main axis, until there are enough."""

    def entry(rows: Indices) -> tuple[float, int, Indices, NDArray[np.bool_]]:
        # einsum, because BLAS threads slow many small products tenfold on a busy machine.
        weight = weights[rows].astype(float)
        part = points[rows] - np.einsum("i,ij", weights[rows], points[rows]) / weight.sum()
        spread = np.einsum("i,ij,ij->j", weight, part, part)
        along = part[:, spread.argmax()]
        for _ in range(3):
            axis = np.einsum("i,ij", weight * along, part)
            along = np.einsum("ij,j", part, axis / (np.abs(axis).max() or 1))
        return -spread.sum(), int(rows[0]), rows, along > 1e-9

    cells = [entry(np.arange(len(points)))]
    while len(cells) < MAX_LEAVES:
        _, _, rows, above = heapq.heappop(cells)
        heapq.heappush(cells, entry(rows[above]))
        heapq.heappush(cells, entry(rows[~above]))
    leaf = np.zeros(len(points), np.intp)
    for number, (_, _, rows, _) in enumerate(cells):
        leaf[rows] = number
    return leaf
