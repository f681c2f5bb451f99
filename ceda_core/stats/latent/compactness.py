"""How far each of two classes hangs together in a plane."""

import numpy as np
from numpy.typing import NDArray

from ceda_core import work

Floats = NDArray[np.float64]
_BLOCK = 200
"""Points whose distances to all the others are held at once."""


def linked_groups(own: Floats, opponents: Floats) -> NDArray[np.intp]:
    """A group number for each point of one class. Both arrays have a row for each point.

    A point's ball holds the points that are strictly nearer than its nearest opponent, and those
    of them nearest to that opponent are shell points. Balls that share a shell point are linked.
    """
    from scipy.spatial.distance import cdist  # Slow to load.

    blocks = np.array_split(np.arange(len(own)), -(-len(own) // _BLOCK))
    radius, shell = np.empty(len(own)), np.zeros(len(own), bool)
    for block in blocks:
        work.check()
        across = cdist(own[block], opponents, "sqeuclidean")
        radius[block] = across.min(axis=1)
        inside = cdist(own[block], own, "sqeuclidean") < radius[block, None]
        facing = cdist(opponents[across.argmin(axis=1)], own, "sqeuclidean")
        facing[~inside] = np.inf
        shell |= (inside & (facing == facing.min(axis=1, keepdims=True))).any(axis=0)

    # A shell point lies in its own ball, so linking each point to the shell points in its ball
    # gives the same chains. Groups are merged among the shell points, which are fewer.
    shell_points, shell_group = own[shell], np.arange(shell.sum())
    anchor = np.full(len(own), -1)
    for block in blocks:
        work.check()
        reached = cdist(own[block], shell_points, "sqeuclidean") < radius[block, None]
        for point, inside in zip(block, reached, strict=True):
            if len(met := shell_group[inside]):
                anchor[point] = inside.argmax()
                if met.min() < met.max():
                    shell_group[np.isin(shell_group, met)] = met[0]
    # A point on top of an opponent has an empty ball, and is a group of its own.
    group = len(shell_group) + np.arange(len(own))
    group[anchor >= 0] = shell_group[anchor[anchor >= 0]]
    return np.unique(group, return_inverse=True)[1]


def compactness(group: NDArray[np.intp]) -> float:
    """1 if a class is one group, down to 1 / its size if every point is alone."""
    return float((np.bincount(group) ** 2).sum() / len(group) ** 2)
