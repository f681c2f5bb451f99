"""A report's figures, each drawn from a pin and from counts that its ledger admits."""

from hashlib import sha256

from ceda_core import text
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures import arms, checks, comparisons, results, times
from ceda_core.report.figures.kinds import Kind
from ceda_core.report.parts import Drawn

KINDS = results.KINDS | comparisons.KINDS | checks.KINDS | times.KINDS | arms.KINDS
_SMALL = "This figure cannot be drawn without revealing a small count."
_STALE = "This figure cannot be drawn with the present response, features and search."


def draw(release: Release, recipe: Recipe, pin: Pin) -> Drawn:
    """Draw a pin under the recipe's search, given the release of the whole cohort."""
    whole, kind = release.cohort, KINDS[pin.figure]
    key = sha256(pin.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]
    title = kind.title.format(measure=whole.response.measure.heading)
    try:
        cohort = select(whole, list(pin.within), list(pin.within.values())) if pin.within else whole
        own = release.within(cohort)
        size = f", n = {text.count(cohort.n)}" * own.total("size")
        title += f"{_subject(cohort, pin)} ({cohort.title}{size})"
        figure, caption = kind.sketch(own, recipe, pin) or (None, _SMALL)
    except CedaError:
        # An error's own text may hold a count.
        return Drawn(key, title, _STALE, pin=pin)
    if figure and "unweighted" not in caption:
        caption += _weighting(cohort, kind)
    return Drawn(key, title, caption, figure, pin)


def _weighting(cohort: Cohort, kind: Kind) -> str:
    if cohort.study.ignores_weights or (kind.raw and cohort.study.is_weighted):
        return " The figure is unweighted."
    return " Counts are unweighted, and estimates follow the design." * cohort.study.is_weighted


def _subject(cohort: Cohort, pin: Pin) -> str:
    features, across = (
        " and ".join(cohort.feature(name).label for name in names)
        for names in (pin.features, pin.across)
    )
    words = f" by {features}" * bool(features)
    if pin.levels is not None:
        words = f" of {' + '.join(cohort.describe(pin.features, pin.levels))}"
    return words + f" across {across}" * bool(across)
