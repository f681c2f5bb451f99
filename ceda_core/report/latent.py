"""Latent features in words."""

from ceda_core import text
from ceda_core.analysis.latent.validation import FOLDS, REPEATS, CrossValidation
from ceda_core.recipe.formula import Formula

METHOD_NAMES = {
    "formula": "The formula (y1)",
    "estimate": "All formulas together (R)",
    "logistic": "Logistic regression",
    "single": "The best single feature",
}
_RIVALS = {"single": "the best single feature", "logistic": "logistic regression"}


def value(number: float) -> str:
    """A formula's value or cut-off, to four significant digits, since many lie very near 0."""
    magnitude = int(f"{number:.3e}".partition("e")[2]) if text.defined(number) else 0
    return text.number(number, min(max(3 - magnitude, 0), 10))


def separates(validation: CrossValidation) -> bool:
    """Whether the held-out AUC is clear of 0.5, and the shuffles, if done, agree."""
    return bool(validation.table["auc_low"]["formula"] > 0.5 and not validation.p_value > 0.05)


def verdict(validation: CrossValidation) -> tuple[str, str]:
    """A headline, and how the formula compares with the simpler rules."""
    aucs = {method: text.number(auc) for method, auc in validation.table["auc"].items()}
    if not separates(validation):
        return (
            "The formula is not shown to do better than chance. Do not use it.",
            f"On held-out patients its AUC is {aucs['formula']}, where 0.5 is a coin toss, and "
            f"luck is not ruled out. The best single feature has {aucs['single']} and logistic "
            f"regression {aucs['logistic']}. More patients or other measurements may help.",
        )
    beaten: list[str] = []
    unbeaten: list[str] = []
    details = []
    for method, rival in _RIVALS.items():
        gain = validation.gains[method]
        (beaten if gain.low > 0 else unbeaten).append(rival)
        if gain.low > 0 or gain.high < 0:
            standing = "better than" if gain.low > 0 else "worse than"
            details.append(f"It does {standing} {rival} (AUC {aucs[method]}).")
        else:
            details.append(f"Its difference from {rival} (AUC {aucs[method]}) is within chance.")
    headline = f"The formula separates the classes {_how_well(validation.auc)}"
    if beaten:
        headline += f", and better than {' and '.join(beaten)}"
    if unbeaten:
        headline += f", but no better than {' or '.join(unbeaten)}"
    lead = f"On held-out patients its AUC is {aucs['formula']}."
    return f"{headline}.", " ".join([lead, *details])


def _how_well(auc: float) -> str:
    return "very well" if auc >= 0.9 else "fairly well" if auc >= 0.7 else "a little"


def steadiness(validation: CrossValidation) -> str:
    """How far the choice of features depends on the patients at hand."""
    folds = FOLDS * REPEATS
    if validation.feature_sets == 1:
        return f"All {folds} folds chose the same features."
    return (
        f"The {folds} folds chose {validation.feature_sets} different sets of features, so other "
        "patients could well give another formula."
    )


def rule(formula: Formula) -> str:
    """The half-plane rule."""
    event, other = formula.classes
    lower, upper = (event, other) if formula.chain.event_below else (other, event)
    return (
        f"If {formula.name} is above {value(formula.chain.threshold)}, the patient is on the side "
        f"of “{upper}”. Otherwise they are on the side of “{lower}”."
    )


def joining_order(formula: Formula) -> list[str]:
    """Each input as it joined, with the training weight after it."""
    weights = [formula.chain.cuts[0].weight, *(join.result.weight for join in formula.chain.joins)]
    return [
        f"{'Add' if at else 'Start with'} {given.label}: weight {text.number(weight)}"
        for at, (given, weight) in enumerate(zip(formula.inputs, weights, strict=True))
    ]


def workbook(formula: Formula) -> bytes:
    """An Excel file with the formula in a cell."""
    from ceda_core.report.writers.formula import write  # Only a download needs its library.

    return write(formula)
