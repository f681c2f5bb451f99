"""Everything that a report says, gathered from a table and a recipe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.factors.stated import Stated, stated_factors
from ceda_core.analysis.groups.categories import Groups, confirmed_groups
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.perspectives.suggestions import perspectives
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.build import cohort_of
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review, review_of
from ceda_core.cohort.setup.sources import require_answers, with_evident
from ceda_core.cohort.split import chosen
from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Origin, Pin, Recipe, TimeToEvent
from ceda_core.report import findings, methods, prose
from ceda_core.report.checklist import Checklist
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import hiding
from ceda_core.report.document import Report, style_of
from ceda_core.report.figures import KINDS, draw
from ceda_core.report.flow import flow
from ceda_core.report.parts import Overview, Part, Table
from ceda_core.report.tables import arms, follow_up, ratios, results
from ceda_core.report.tables.baseline import baseline
from ceda_core.report.tables.sites import sites

_FACTOR_FIGURES, _MOST_TESTS, _FOREST_ROWS, _LANDSCAPE_ROWS = 2, 6, 36, 20


def make_report(
    table: pd.DataFrame, recipe: Recipe | TimeToEvent | str, origin: Origin | None = None
) -> Report:
    """Analyse a table, and gather everything into one report.

    Args:
        table: A row for each patient, as from `read_table`.
        recipe: Every choice, or just the response.
        origin: The file that the table came from, for the report to name.

    Returns:
        The report, whose `save` writes HTML, Word, PDF, a workbook or a bundle of figures.

    Example:
        >>> import ceda_core as ceda
        >>> from ceda_core.demos import DEMOS
        >>> table = DEMOS["nhanes"].table()[["Stroke", "Age", "Sex"]]
        >>> make_report(table, "Stroke").title
        'Stroke: All patients'
    """
    if isinstance(recipe, Recipe):
        return report_on(Assessment(table, recipe), recipe, origin)
    response = Categories(columns=(recipe,)) if isinstance(recipe, str) else recipe
    assessed, _ = with_evident(Assessment(table, Recipe(response=response)))
    require_answers(assessed)
    return report_on(assessed, assessed.recipe, origin)


@work.remembering()
def report_on(assessed: Assessment, recipe: Recipe, origin: Origin | None) -> Report:
    """The same for a table that was assessed under this recipe, whatever its `sharing`."""
    whole, reviewed = cohort_of(assessed), review_of(assessed)
    with text.styled(style_of(recipe.sharing)):
        return _composed(whole, reviewed, recipe, origin)


def _meanwhile(job: Callable[[], Table], analyses: Sequence[Callable[[], object]]) -> Table:
    """Make a table, while any other core runs analyses that are reused later."""

    def run(each: Callable[[], Any]) -> Any:
        if each is job:
            return job()
        with suppress(CedaError):  # Whoever needs the result says what became of it.
            return each()

    return list(work.in_threads(run, [*analyses, job]))[-1]


def _composed(whole: Cohort, reviewed: Review, recipe: Recipe, origin: Origin | None) -> Report:
    limit, search, cohort = recipe.sharing.hide_up_to, recipe.search, chosen(whole, recipe)
    if 0 < cohort.n <= limit:
        raise CedaError(
            f"A report hides counts up to {limit}, and there are no more patients than that here. "
            "Choose more patients."
        )
    ranking = work.reuse(rank, cohort, max_order=search.max_order, seed=search.seed)
    stated = work.reuse(stated_factors, cohort, max_order=search.max_order, seed=search.seed)
    groups = suggested = None
    if not findings.obstacle(cohort):
        groups = work.reuse(confirmed_groups, cohort, search=SearchOptions.of(recipe.search))
    if not findings.obstacle(whole):
        suggested = work.reuse(perspectives, whole, seed=search.seed)
    features, picked = ratios.tabled_features(cohort, recipe)
    why = ratios.PICKED_NOTE * picked

    work.report("Drawing the report", 0.9)
    # Counts enter the ledger in this order, and of two that conflict the earlier is shown.
    everyone = Release.of(whole, limit, [*recipe.perspective, *(n for (n,) in stated.singles)])
    release = everyone.within(cohort)
    release.total("size")
    overall = findings.overall(cohort, reviewed.flow, release)
    steps, diagram = flow(reviewed, recipe, everyone, cohort)
    about_arms = findings.about_arms(cohort, SearchOptions.of(search), release)
    usual = _main_pins(cohort, recipe, stated, groups)
    needs = {KINDS[pin.figure].needs: pin for pin in usual}
    slow: list[Callable[[], object]] = [
        *(partial(need, cohort, recipe, pin) for need, pin in needs.items() if need),
        partial(ratios.regression, cohort, features, search.seed),
    ]
    tables: list[Table | None] = [
        _meanwhile(partial(baseline, release, recipe, features, why), slow)
    ]
    of_arms: list[Table | None] = []
    supplement: list[Table | None] = [steps]
    if effects := arms.compared(cohort):
        of_arms = [
            arms.effects(release, effects),
            arms.groups(release, effects, SearchOptions.of(search)),
        ]
    if model := ratios.admitted_model(release, features, search.seed):
        tables.append(ratios.ratios(release, model, why))
    tables += of_arms
    by = () if cohort.conditions else recipe.perspective
    sets = list(dict.fromkeys(filter(None, [by, *stated.singles])))
    top, about_groups, checked = pd.DataFrame(), findings.no_groups(cohort), None
    if groups:
        tables.append(results.levels(release, sets, stated))
        top = findings.admitted_top(release, SearchOptions.of(search))
        about_groups = findings.groups(groups, top, stated, limit)
        checked = findings.check_shown(cohort, top, SearchOptions.of(search))
    factors = findings.factors(cohort, stated, release)
    if effects:
        supplement.append(arms.subgroups(release, effects))
    pins = list({pin.model_dump_json(): pin for pin in recipe.sharing.pins}.values())
    pinned = [draw(everyone, recipe, pin) for pin in pins]
    if by_site := sites(release):
        supplement.append(by_site.table)
        usual.append(Pin(figure="funnel", within=within(recipe), options={"by": by_site.by}))
    main = [draw(everyone, recipe, pin) for pin in usual if _topic(pin) not in map(_topic, pins)]
    if groups:
        tables.append(results.groups(release, groups, top))
    if cohort.response.has_time:
        tables.append(follow_up.checks(release, sets[:_MOST_TESTS], model))
        supplement.append(follow_up.dependent_censoring(release, recipe) if groups else None)
    # It comes last, since it hides the entropy of whatever has a refused count.
    tables.append(results.ranking(release, ranking, stated))
    supplement.append(results.cut_points(reviewed, cohort))
    supplement.append(methods.record(recipe, origin, ranking, groups, suggested))

    checks = findings.differences(whole, suggested), findings.held_out(checked)
    overview = (
        *about_arms,
        overall,
        factors,
        about_groups,
        *checks,
        findings.cautions(cohort, release),
    )
    how = (
        [*filter(None, [methods.tabled(recipe), findings.treatment_methods(cohort)])],
        methods.searches(cohort, recipe, ranking, groups, suggested),
    )
    what = prose.treated(about_arms)
    what[1].extend(prose.searched(stated, groups, top, release, *checks))
    how[picked].extend([*methods.modelled(model), *[why] * picked])
    what[picked].extend(prose.modelled(model))
    if by_site:
        how[0].append(by_site.methods)
        what[0].append(by_site.results)
    parts: tuple[Part | Checklist, ...] = (
        Overview(overview),
        methods.section(methods.described(cohort, recipe), *how, recipe),
        prose.results(prose.participants(release), *what, picked),
        *(each for each in tables if each and len(each.frame)),
        diagram,
        *(drawn for drawn in main if drawn.figure),
        *pinned,
        *(each for each in supplement if each and len(each.frame)),
        Checklist(bool(cohort.study.arms and cohort.study.arms.randomised)),
    )
    title = f"{cohort.response.label}: {cohort.title}"
    return Report(title, _source(origin), hiding(limit), parts, recipe.sharing)


def within(recipe: Recipe) -> dict[str, str]:
    """The recipe's sub-collection, as a pin names it."""
    return dict(zip(recipe.perspective, recipe.subcollection or (), strict=False))


def _topic(pin: Pin) -> tuple[object, ...]:
    """A pinned figure takes the place of a usual one that differs only in its switches."""
    return pin.figure, pin.within, pin.features, pin.levels, pin.options.get("arm")


def _source(origin: Origin | None) -> str:
    if origin is None:
        return ""
    demo = DEMOS.get(origin.demo or "")
    credit = f" {'Simulated data. ' * demo.simulated}{demo.credit}" if demo else ""
    return f"Data: {origin.name}.{credit}"


def _main_pins(cohort: Cohort, recipe: Recipe, stated: Stated, groups: Groups | None) -> list[Pin]:
    """The figures that every report has, where they can be drawn."""
    here = within(recipe)
    by = () if here else recipe.perspective
    # A figure shows observed risks, so a factor that they would turn round has none.
    factors = [names for names in stated.singles if names not in stated.reversed]
    sets = list(dict.fromkeys(filter(None, [by, *factors[:_FACTOR_FIGURES]])))
    if groups is None:
        return [Pin(figure="table", within=here, features=names) for names in sets]
    pins = [*_arm_pins(cohort, here), Pin(figure="groups", within=here)]
    pins += [Pin(figure="risks", within=here, features=names) for names in sets]
    for figure in cohort.response.figures:
        pins += [Pin(figure=figure, within=here, features=names) for names in sets[:2] or [()]]
    return [*pins, Pin(figure="landscape", within=here, options={"rows": _LANDSCAPE_ROWS})]


def _arm_pins(cohort: Cohort, here: dict[str, str]) -> Iterator[Pin]:
    if not (cohort.study.arms and (effects := arms.compared(cohort))):
        return
    for figure in cohort.response.figures:
        yield Pin(figure=figure, within=here, features=(cohort.study.arms.feature.name,))
    for arm in effects.table["arm"]:
        yield Pin(figure="subgroups", within=here, options={"arm": arm, "rows": _FOREST_ROWS})
        for name in ("treatment-groups", "bands", "balance"):
            yield Pin(figure=name, within=here, options={"arm": arm})
