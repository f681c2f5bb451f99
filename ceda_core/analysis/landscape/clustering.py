"""How do the confirmed groups fall across patients?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.expectation import EXPECTED, Expectation, expectation
from ceda_core.analysis.landscape.bands import Bands, bands_of
from ceda_core.analysis.landscape.roster import Block, block_of, roster_of
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import adjusted_columns
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats import clustering
from ceda_core.stats.clustering import Indices, Tree
from ceda_core.stats.counting.bitsets import Words, set_sizes
from ceda_core.stats.inference.risk import Risks

MAX_BRANCHES = 8
MAX_CLUSTERS = 20


@dataclass(frozen=True)
class Branch:
    """Neighbouring columns that share a direction."""

    name: str
    """Its path from the root: L1 or R1, then L2 or R2, and so on."""
    direction: str
    columns: range
    words: tuple[str, ...]
    """The commonest condition of each of its two commonest features."""

    @property
    def title(self) -> str:
        """Its name with its words."""
        return f"{self.name} ({'; '.join(self.words)})"


@dataclass(frozen=True, eq=False)
class Section:
    """Patients who were clustered together: everyone, or one response category."""

    title: str
    start: int
    tree: Tree


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(Plotted):
    """Patients × groups, both in the order of their trees. A position counts from the top."""

    shown = ("branch", "conditions", "direction", "expected", "n", "risk")

    table: pd.DataFrame
    """A row for each column, from the left: those of `major_categories`, and `branch`."""
    left_out: int
    patterns: Words
    """For each patient of the cohort, bit j says whether they are in column j."""
    column_tree: Tree
    branches: tuple[Branch, ...]
    """The column tree as cut."""
    order: Indices
    """The patient at each position."""
    sections: tuple[Section, ...]
    clusters: pd.DataFrame
    """`cluster`, `outcome`, the positions `start` to before `stop`, and its size and risks as in a
    table of groups. Rows that are sorted by outcome have no expected or adjusted risk."""
    by_response: bool
    overall: Risks
    cohort: Cohort
    """The patients, without the numbers behind their levels."""
    expectation: Expectation
    tried: int
    """How many groups the search tried."""

    def bands(
        self,
        start: int = 0,
        stop: int | None = None,
        strips: Sequence[Feature] = (),
        marks: Feature | None = None,
    ) -> Bands:
        """Positions `start` to before `stop` in up to 140 bands, none across a cluster's edge."""
        return bands_of(self, start, stop, strips, marks)

    def block(self, start: int, stop: int, branch: str | None = None) -> Block:
        """Describe the patients at positions `start` to before `stop`, or those in a `branch`."""
        return block_of(self, start, stop, branch)

    def roster(self, patients: Indices) -> pd.DataFrame:
        """A row for each of some patients, indexed by their place in the cohort.

        It has `patient`, `row` (in the table, from 1), `outcome`, `cluster`, and the numbers of
        `higher_risk_groups` and `lower_risk_groups` that they are in.
        """
        return roster_of(self, patients)

    @property
    def measure(self) -> Measure:
        """What its estimates are."""
        return self.cohort.response.measure

    @property
    def matrix(self) -> NDArray[np.uint8]:
        """The membership matrix: a row for each patient in the cohort's order."""
        return members.unpacked(self.patterns, len(self.table))

    @cached_property
    def positions(self) -> Indices:
        """Each patient's position."""
        return np.argsort(self.order)

    def cluster_at(self, positions: Any) -> Any:
        """The row of `clusters` that each position lies in."""
        return np.searchsorted(self.clusters["stop"], positions, "right")

    def choices(self, direction: str) -> dict[str, Branch]:
        """Every branch with a direction, from the whole side down to those of the cut."""
        cuts = (_branches(self.column_tree, self.table, k + 1) for k in range(len(self.branches)))
        return {b.name: b for cut in cuts for b in cut if b.direction == direction}


@with_search_keywords
def landscape(
    cohort: Cohort,
    order: int | None = None,
    *,
    by_response: bool = False,
    branches: int = 4,
    clusters: int = 8,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Landscape:
    """Cluster the confirmed groups, and the patients by the groups that they are in.

    Without any group there is no landscape, and the error says why.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        order: Use only the groups with this many conditions. None takes them all.
        by_response: Whether to cluster patients within each outcome, and not pooled.
        branches: How many branches the tree of groups is cut into, from 2 to 8.
        clusters: About how many clusters of patients to make, from 1 to 20.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The groups, the patients' memberships and their clusters.

    Example:
        >>> from ceda_core.examples import adults
        >>> len(landscape(adults(), clusters=4).clusters)
        4
    """
    if not (2 <= branches <= MAX_BRANCHES and 1 <= clusters <= MAX_CLUSTERS):
        raise CedaError(f"Ask for 2 to {MAX_BRANCHES} branches and 1 to {MAX_CLUSTERS} clusters.")
    listed = work.reuse(members.shortlist, cohort, order=order, search=search)
    if listed.table.empty:
        raise CedaError(f"There is no landscape to draw. {listed.note}")
    work.report("Clustering the patients", 0)
    tree = _column_tree(cohort, listed.table)
    table = listed.table.iloc[np.argsort(tree.starts[: tree.leaves])].reset_index(drop=True)
    cut = _branches(tree, table, branches)
    table["branch"] = [branch.name for branch in cut for _ in branch.columns]
    patterns = members.patterns(cohort, table)

    sections: list[Section] = []
    ordered: list[Indices] = []
    for title, patients in _parts(cohort, by_response):
        rows, within = _cluster_rows(patterns[patients], cut)
        sections.append(Section(title, sum(map(len, ordered)), rows))
        ordered.append(patients[within])
        work.check()
    top_down, model = np.concatenate(ordered), work.reuse(expectation, cohort)
    parts = _clusters(cohort, top_down, sections, clusters)
    if by_response:
        parts = parts.assign(**dict.fromkeys(EXPECTED, np.nan))
    else:
        part = np.repeat(np.arange(len(parts)), parts["n"])[np.argsort(top_down)]
        expected = model.of_parts(part, cohort.response.risks(part, len(parts)), listed.tried)
        parts = parts.assign(**expected, **adjusted_columns(cohort, part, len(parts)))
    return Landscape(
        table=table,
        left_out=listed.left_out,
        patterns=patterns,
        column_tree=tree,
        branches=cut,
        order=top_down,
        sections=tuple(sections),
        clusters=parts,
        by_response=by_response,
        overall=cohort.response.risk_of(),
        cohort=cohort.levels_only(),
        expectation=model,
        tried=listed.tried,
    )


def _column_tree(cohort: Cohort, groups: pd.DataFrame) -> Tree:
    sets = members.patient_sets(cohort, groups)
    shared = np.array([set_sizes(sets & one) for one in sets], float)
    higher = (groups["direction"] == "+").to_numpy()
    risks = groups["risk"].fillna(0).to_numpy()
    scores = 2 * higher + risks / max(np.abs(risks).max(), 1)
    ones = np.ones(len(groups), np.intp)
    return clustering.ward(clustering.squared_distances(shared), ones, scores, sides=higher)


def _branches(tree: Tree, table: pd.DataFrame, count: int) -> tuple[Branch, ...]:
    """Cut level by level. By height alone, the side with the larger groups would get every cut."""
    paths = {tree.root: ""}
    while len(paths) < count and (merges := [node for node in paths if tree.halves(node)]):
        node = min(merges, key=lambda node: (len(paths[node]), -tree.heights[node]))
        path, (left, right) = paths.pop(node), tree.halves(node)
        paths |= {left: f"{path}L", right: f"{path}R"}

    def branch(node: int) -> Branch:
        name = "".join(f"{turn}{depth}" for depth, turn in enumerate(paths[node], 1)) or "All"
        columns = range(tree.starts[node], tree.starts[node] + tree.sizes[node])
        groups = table.iloc[list(columns)]
        directions = set(groups["direction"])
        direction = directions.pop() if len(directions) == 1 else "mix"
        return Branch(name, direction, columns, _words(groups))

    return tuple(map(branch, sorted(paths, key=paths.__getitem__)))


def _words(groups: pd.DataFrame) -> tuple[str, ...]:
    features, conditions = ([*chain(*groups[name])] for name in ("features", "conditions"))
    pairs = Counter(zip(features, conditions, strict=True)).most_common()
    leading = Counter(features).most_common(2)
    return tuple(next(said for (of, said), _ in pairs if of == name) for name, _ in leading)


def _parts(cohort: Cohort, by_response: bool) -> list[tuple[str, Indices]]:
    # Shuffled, so that a file sorted by outcome draws no false stripes among equal patients.
    shuffled = np.random.default_rng(0).permutation(cohort.n)
    if not by_response:
        return [("", shuffled)]
    outcome, adverse = cohort.response.observed, np.flatnonzero(cohort.response.require_risk())
    codes = sorted(np.unique(outcome.codes), key=lambda code: code not in adverse)
    return [(outcome.levels[code], shuffled[outcome.codes[shuffled] == code]) for code in codes]


def _cluster_rows(patterns: Words, branches: tuple[Branch, ...]) -> tuple[Tree, Indices]:
    """The tree of the distinct patterns, and the patients in its order."""
    distinct, which, counts = np.unique(patterns, return_inverse=True, return_counts=True)
    in_branch = np.column_stack([members.count_in(distinct, b.columns) for b in branches])
    points = np.hstack([members.unpacked(distinct, branches[-1].columns.stop), in_branch])
    balance = in_branch @ np.array([1.0 if b.direction == "+" else -1.0 for b in branches])
    tree, leaf = clustering.cluster_patterns(points, counts, balance)
    rank = np.argsort(np.lexsort((-balance, tree.starts[leaf])))
    return tree, np.argsort(rank[which], kind="stable")


def _clusters(cohort: Cohort, order: Indices, sections: list[Section], count: int) -> pd.DataFrame:
    rows = [
        (section.title, section.start + section.tree.starts[node])
        for section in sections
        for node in section.tree.cut(max(round(count * section.tree.sizes[-1] / cohort.n), 1))
    ]
    outcomes, starts = zip(*rows, strict=True)
    edges = np.array([*starts, cohort.n])
    letters = [a + b for a in ("", *ascii_uppercase) for b in ascii_uppercase]
    spans = pd.DataFrame(list(pairwise(edges)), columns=["start", "stop"])
    risks = risk_columns(risks_between(cohort, order, edges))
    return spans.assign(cluster=letters[: len(rows)], outcome=outcomes, **risks)


def risks_between(cohort: Cohort, order: Indices, edges: Indices) -> Risks:
    """The risk among the patients from each position in `edges` to before the next."""
    group = np.full(cohort.n, -1)
    group[order[edges[0] : edges[-1]]] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return cohort.response.risks(group, len(edges) - 1)
