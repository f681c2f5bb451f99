"""Score tests of further terms beside a fitted model, which need no fit of their own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.models.fitting import FAINT_INFORMATION, FAINT_RIDGE, Fit, unit_roots
from ceda_core.stats.models.likelihoods import Flags
from ceda_core.stats.models.matrix import Indicators
from ceda_core.stats.survival import Floats


class ChiSquare(NamedTuple):
    """A statistic with its degrees of freedom, which are 0 if the data say nothing."""

    statistic: float
    df: int

    @property
    def p_value(self) -> float:
        """1 without degrees of freedom."""
        return float(chdtrc(self.df, self.statistic)) if self.df else 1.0

    @property
    def clarity(self) -> float:
        """About the normal deviate, which orders p-values too small to compute."""
        return np.sqrt(2 * self.statistic) - np.sqrt(2 * self.df - 1) if self.df else -np.inf


class TermBlock(NamedTuple):
    """Terms that are tested together."""

    terms: Sequence[Indicators | Floats]
    ignored: Sequence[int] = ()
    """Columns among theirs that are allowed for, but are no evidence."""
    plain: Sequence[int] = ()
    """Columns among theirs that give the simplest form of the effect."""

    def take(self, rows: Indices) -> "TermBlock":
        """The block of some of the patients."""
        terms = [
            Indicators(t.codes[rows], t.size) if isinstance(t, Indicators) else t[rows]
            for t in self.terms
        ]
        return self._replace(terms=terms)


def unit_contrasts(variance: Floats, ignored: Flags, least: float) -> Floats:
    """A column for each contrast with `least` variance, scaled to 1; the weakest comes first.

    They are uncorrelated with each other, and with the `ignored` columns.
    """
    basis = np.eye(len(variance))[:, ~ignored]
    if ignored.any():
        own = np.eye(len(variance))[:, ignored]
        own = own @ unit_roots(own.T @ variance @ own, FAINT_INFORMATION)
        basis -= own @ (own.T @ variance @ basis)
    return basis @ unit_roots(basis.T @ variance @ basis, least)


def overfit(model: Fit) -> float:
    """About how far many coefficients for few events spread a test's statistic."""
    matrix = model.matrix
    free = np.count_nonzero(matrix.sums(model.at.weights)) - matrix.columns.shape[1]
    return 1 + free / max(model.likelihood.informative, 1)


class ScoreTests:
    """Some blocks, each tested beside a model and beside the blocks that were held since."""

    def __init__(self, model: Fit, blocks: Sequence[TermBlock]) -> None:
        matrix, main = model.matrix.plus([t for b in blocks for t in b.terms]), model.matrix.size
        whole = matrix.gram(model.at.weights) - model.likelihood.absorbed(matrix, model.at)
        own = whole[:main, :main] + FAINT_RIDGE * np.eye(main)
        fitted = np.linalg.solve(own, whole[:main])
        self._variance = whole - whole[:, :main] @ fitted
        self._model, self._design = model, model.clusters(matrix.size)
        by_cluster = model.cluster_scores(matrix, self._design) if self._design else whole[:0]
        self._by_cluster = by_cluster - by_cluster[:, :main] @ fitted
        self._score, self._spread = matrix.sums(model.at.residuals), overfit(model)
        ends = matrix.starts[np.cumsum([len(model.matrix.widths), *(len(b.terms) for b in blocks)])]
        self._spans = list(map(slice, ends[:-1], ends[1:]))
        self._plain = [np.array(block.plain, np.intp) for block in blocks]
        self._ignored = [
            np.isin(np.arange(width), block.ignored)
            for width, block in zip(np.diff(ends), blocks, strict=True)
        ]

    def test(self, block: int) -> ChiSquare:
        """Against the block adding nothing."""
        return self._test(np.r_[self._spans[block]], self._ignored[block])

    def plainly(self, block: int) -> ChiSquare:
        """The same for its plain columns alone."""
        columns = self._spans[block].start + self._plain[block]
        return self._test(columns, np.zeros(len(columns), bool))

    def _test(self, columns: Indices, ignored: Flags) -> ChiSquare:
        roots = unit_contrasts(self._variance[np.ix_(columns, columns)], ignored, FAINT_INFORMATION)
        statistic = np.square(self._score[columns] @ roots).sum() / self._spread
        if self._design:
            scores = self._by_cluster[:, columns] @ roots
            statistic = self._model.corrected_by(statistic, scores, self._design)
        return ChiSquare(statistic, roots.shape[1])

    def hold(self, block: int) -> None:
        """Allow for a block in all later tests, as one Newton step would."""
        span = self._spans[block]
        roots = unit_roots(self._variance[span, span], FAINT_INFORMATION)
        shared = self._variance[:, span] @ roots
        self._score = self._score - shared @ (self._score[span] @ roots)
        self._by_cluster = self._by_cluster - self._by_cluster[:, span] @ roots @ shared.T
        self._variance = self._variance - shared @ shared.T
