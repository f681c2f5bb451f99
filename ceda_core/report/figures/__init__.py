"""A report's figures, each drawn from a pin and from counts that its ledger admits."""

from hashlib import sha256

from ceda_core import text
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures import arms, checks, comparisons, results
from ceda_core.report.parts import Drawn

KINDS = results.KINDS | comparisons.KINDS | checks.KINDS | arms.KINDS
_SMALL = "This figure cannot be drawn without revealing a small count."
_EXACT = "Small counts cannot be kept out of this figure, so it is drawn only if none are hidden."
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
        if kind.exact and release.limit:
            return Drawn(key, title, _EXACT, pin=pin)
        figure, caption = kind.sketch(own, recipe, pin) or (None, _SMALL)
    except CedaError:
        # An error's own text may hold a count.
        return Drawn(key, title, _STALE, pin=pin)
    return Drawn(key, title, caption, figure, pin)


def _subject(cohort: Cohort, pin: Pin) -> str:
    features, across = (
        " and ".join(cohort.feature(name).label for name in names)
        for names in (pin.features, pin.across)
    )
    words = f" by {features}" * bool(features)
    if pin.levels is not None:
        words = f" of {' + '.join(cohort.describe(pin.features, pin.levels))}"
    return words + f" across {across}" * bool(across)
