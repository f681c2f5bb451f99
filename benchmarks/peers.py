"""Times one peer on saved arrays. It runs in the peers' environment, so it imports no CEDA."""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd


def mdfs_sets(features: np.ndarray, response: np.ndarray) -> Callable[[], object]:
    """The information gain of every set up to order 3, with up to four levels a feature."""
    import mdfs

    data, decision = np.asfortranarray(features, float), response.astype(np.intc)
    options = {"divisions": 3, "range_": 0, "seed": 0}
    return lambda: [
        mdfs.compute_max_ig(data, decision, dimensions=1, **options),
        mdfs.compute_tuples(data, decision, dimensions=2, **options),
        mdfs.compute_tuples(data, decision, dimensions=3, **options),
    ]


def pysubgroup_groups(features: np.ndarray, response: np.ndarray) -> Callable[[], object]:
    """A depth-first search that scores every group of up to three conditions, without pruning."""
    import pysubgroup as ps

    table = pd.DataFrame(features).add_prefix("x").astype(str).astype(object)
    selectors = ps.create_nominal_selectors(table)
    table["y"] = response.astype(bool)
    target, quality = ps.BinaryTarget("y", True), ps.StandardQF(0.5)
    quality.optimistic_estimate = lambda *_: np.inf
    task = ps.SubgroupDiscoveryTask(table, target, selectors, quality, result_set_size=10, depth=3)
    return lambda: ps.DFS(ps.BitSetRepresentation).execute(task)


if __name__ == "__main__":
    peer, path = sys.argv[1:]
    arrays = np.load(path)
    run = {"MDFS": mdfs_sets, "pysubgroup": pysubgroup_groups}[peer](arrays["x"], arrays["y"])
    times = []
    for _ in range(3):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    print(statistics.median(times))
