import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from ceda_core.stats import clustering


def tree_of(points, weights, **options):
    squared = clustering.squared_distances(points @ points.T)
    return clustering.ward(squared, weights, points[:, 0], **options)


@pytest.mark.parametrize("seed", range(4))
def test_weights_give_scipys_tree_of_the_repeated_points(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(25, 3)), rng.integers(1, 6, 25)
    tree = tree_of(points, weights)
    plain = linkage(np.repeat(points, weights, axis=0), "ward")[-24:]
    assert tree.heights[25:] == pytest.approx(plain[:, 2])
    assert tree.sizes[25:].tolist() == plain[:, 3].tolist()


def test_leaves_tile_the_weight_with_higher_scores_first():
    tree = tree_of(np.array([[0.0], [10], [1], [11]]), np.array([2, 3, 4, 5]))
    assert tree.starts[:4].tolist() == [12, 5, 8, 0]
    assert tree.sizes[tree.cut(2)].tolist() == [8, 6]
    assert tree.sizes[tree.cut(99)].tolist() == [5, 3, 4, 2]
    assert tree.sizes[tree.cut_by_size(3)].tolist() == [5, 3, 6]


def test_sides_are_merged_last():
    points, sides = np.array([[0.0], [10], [1], [11]]), np.array([0, 0, 1, 1])
    tree = tree_of(points, np.ones(4, int), sides=sides)
    assert {frozenset(tree.halves(n)) for n in tree.cut(2)} == {
        frozenset({0, 1}),
        frozenset({2, 3}),
    }
    assert tree.heights[-1] > tree.heights[:-1].max()


def test_many_patterns_share_leaves_without_mixing_distant_ones():
    rng = np.random.default_rng(0)
    kinds = np.kron(np.eye(3, dtype=np.uint8), np.ones(12, np.uint8))
    points = np.unique(kinds[rng.integers(0, 3, 4000)] ^ (rng.random((4000, 36)) < 0.08), axis=0)
    weights = rng.integers(1, 9, len(points))
    tree, leaf = clustering.cluster_patterns(points, weights, np.zeros(len(points)))
    assert len(points) > tree.leaves == clustering.MAX_LEAVES
    assert tree.sizes[-1] == weights.sum()
    cluster = np.searchsorted(tree.starts[tree.cut(3)], tree.starts[leaf], "right")
    kind = (points @ kinds.T).argmax(axis=1)
    assert all(
        np.bincount(kind[cluster == c]).max() > 0.99 * (cluster == c).sum() for c in (1, 2, 3)
    )
