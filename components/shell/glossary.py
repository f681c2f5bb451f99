"""The product's words, in a panel that opens over any page."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

TERMS = {
    "Your table": {
        "Response": "The outcome to explain: one column, several joined, or a time to an event.",
        "Event": "The outcome that is counted, such as a stroke or a death.",
        "Reference": "The value of the response that means no event. Every other value counts "
        "as an event.",
        "Feature": "A column that may explain the response.",
        "Level": "One value of a feature, such as “Smoker”. A number is cut into ranges, called "
        "bins, which are then its levels.",
        "Category": "The patients who share one level of each of some features.",
        "Missing": "A level of its own, for patients whose value was not recorded.",
        "Cohort": "All the patients who are analysed.",
        "Set-up": "The questions about your study that the table cannot answer.",
        "Visits": "Several rows for one patient, of which one or a summary is analysed.",
        "Perspective": "One or more features by which the cohort is split, such as age.",
        "Sub-collection": "One part of that split, such as those aged 65 or more. Choose one in "
        "the header bar to analyse it alone.",
        "Seed": "The number that fixes every random draw, so that a result can be repeated.",
        "Derived feature": "One that CEDA made from groups or a formula. It was built from the "
        "response, so it cannot be tested against it.",
        "Recipe": "Every choice that you made, without any rows. It can be saved and used again.",
    },
    "Estimates": {
        "Risk": "The share of patients who have the event. ▲ marks a risk above that of all the "
        "patients shown, and ▼ one below it.",
        "Mean": "For a response that is a number, its average among the patients shown.",
        "Median": "The middle value. For a time, when half have had the event.",
        "Points": "Percentage points: from 20% to 25% is 5 points.",
        "Risk ratio": "The risk in some patients divided by that in others. 1 means no difference.",
        "Share of cases": "In a case-control study, the part of a group who are cases. It "
        "reflects how many controls were sampled, so it only compares groups.",
        "95% interval": "The range of values that fit the data. It is wide when patients are few.",
        "Odds": "Patients with the event for each patient without it: 20 in 100 are odds of 1 to "
        "4.",
        "Odds ratio": "The odds at one level divided by those at another. 1 means no difference.",
        "Expected": "The figure to expect in new patients. A group that was picked for standing "
        "out usually looks less extreme the next time.",
        "Crude": "As observed, with nothing held equal.",
        "Held equal": "Compared among patients who are alike in those other features.",
        "Association": "Two things go together. That does not show that one causes the other.",
        "Small count": "A number of patients low enough to point to a person. Reports hide it.",
    },
    "Factors": {
        "Major factor": "A feature that says more about the response than chance would explain.",
        "Set, order": "One to three features taken together. The order is how many.",
        "Interaction": "Features that say much more together than each does alone.",
        "Concurrent": "Features that each add something, without interacting.",
        "Redundant": "A set in which some feature adds nothing to the others.",
        "Trend": "A steady rise or fall of the outcome along a feature's ordered levels.",
        "Threshold": "The value that best divides the patients along a number. The search allows "
        "for having chosen it.",
        "Uncertainty (entropy, H)": "How hard the response is to guess. It is 0 if all patients "
        "have the same outcome.",
        "Uncertainty left (CE)": "Conditional entropy: the uncertainty once a set of features is "
        "known. Lower is better.",
        "Removed (CE-drop)": "The uncertainty that a set takes away: H minus CE.",
        "Last step (SCE-drop)": "What a set removes beyond the best of its smaller sets.",
        "Beyond chance (adjusted drop)": "The CE-drop minus what the set removes from shuffled "
        "data. It is fair to features with few levels and with many.",
        "Share explained": "The part of the uncertainty (H) that a set removes.",
        "Adjusted gain": "What a feature removes beyond the known factors, less what chance would.",
        "Ecological, interacting effect": "The SCE-drop minus, and divided by, the added "
        "feature's own CE-drop. Pure noise can raise both.",
        "Row CE": "The uncertainty within one category of patients.",
        "Rescaled CE": "A category's uncertainty divided by everyone's. Below 1, its outcome is "
        "the more certain.",
        "CE-expansion": "A picture of how each category's uncertainty changes as another feature "
        "divides it.",
        "Adjust for": "Covariates, such as age and sex, that every comparison holds equal.",
        "Adjusted risk": "The risk that these patients would have with everyone's covariates.",
        "Observed ÷ expected": "The events seen, over those that the covariates alone predict.",
        "Shuffle": "The analysis run again with the outcomes dealt out at random, to see what "
        "chance alone gives.",
        "Permutation p-value": "How often a shuffle gave a result this strong.",
        "p-value": "How often chance alone would give a result this strong. For factors and "
        "groups it allows, by default, for everything that was tried.",
        "q-value": "The share of false leads to expect among the features at least this strong.",
        "Volcano plot": "Each feature's effect against the strength of its evidence.",
        "Null distribution": "The results that chance alone gives. The alternative is those that "
        "the observed data give.",
        "Regression": "A model with a term for each feature: logistic for yes or no, linear for a "
        "number, and Cox's for a time to an event.",
        "Term": "One comparison in a model, such as “Male vs Female” or “per 10 more”.",
        "Not estimable": "The data hold too few patients or events to give this figure.",
        "Contingency table": "Counts of patients by the levels of some features and by outcome.",
        "MCE": "Mutual conditional entropy: 0 if two features fix each other, and 1 if they are "
        "unrelated.",
    },
    "Groups and the landscape": {
        "Group": "The patients who meet one to three conditions, such as “Smoker and 65 or more”. "
        "The papers call a confirmed one a major category.",
        "Leading group": "One of a few confirmed groups, of which each adds to the others.",
        "Rule": "The test that confirms a group. The default allows for every group tried; the "
        "published ones do not.",
        "Range": "A condition such as “63 or more”, whose threshold the search chose and allowed "
        "for.",
        "Variant": "A confirmed group that mostly overlaps a leading one, and is folded beneath "
        "it.",
        "Returns": "About how often four fifths of the patients would confirm a group again.",
        "Confirmed": "Too strong to be chance under the chosen rule. It is still an association.",
        "Other mix (◆)": "The kind or timing of a group's outcomes differs, but not their number.",
        "Overlap": "How alike a group's uncertainty and that of a random group of its size are, "
        "from 0 (clearly different) to 1 (the same).",
        "Interaction panel": "The test of whether one feature adds information to another, in one "
        "category of one sub-collection.",
        "Code-ID": "A name for a group whose patients nearly all have the same outcome.",
        "Cluster": "Patients who belong to much the same groups.",
        "Branch": "Groups that hold much the same patients. Its code, such as L1R2, gives its left "
        "and right turns down the tree.",
        "Atypical patient": "One who is ill among similar patients who are mostly well, or the "
        "reverse.",
        "Neighbours": "The patients who are in most nearly the same groups as this one.",
        "Synthesised variable": "The number of a branch's groups that a patient is in, cut into "
        "bins.",
        "Held out": "Patients who had no part in finding a result, and so can test it fairly.",
        "Fold": "One of the parts into which the patients are split, each held out in turn.",
        "Replicated": "The group also differs clearly, and the same way, among new patients.",
    },
    "Time to event": {
        "Censored": "Follow-up ended before any event, so the outcome after that is unknown.",
        "Competing event": "An event that rules out the one of interest, such as death from "
        "another cause.",
        "Horizon": "The time up to which events are counted.",
        "Follow-up": "The time for which a patient was observed.",
        "Kaplan-Meier curve": "The share still free of the event over time, allowing for "
        "censoring. With competing events, the Aalen-Johansen curve takes its place.",
        "Number at risk": "The patients who are still followed, and have had no event, at that "
        "time.",
        "Log-rank test": "Whether events come at different rates on the curves.",
        "Redistribution": "A censored patient counts towards later outcomes in the shares of "
        "those who were followed longer.",
        "Dependent censoring": "Those who left would have fared better or worse than those who "
        "stayed. Kendall's tau says how much.",
        "Copula": "An assumed link between the times of the event and of censoring.",
        "Proportional hazards": "A hazard ratio that stays the same throughout follow-up.",
        "Hazard ratio": "From a Cox model: how many times as fast events occur at one level as "
        "at another.",
    },
    "Treatment": {
        "Randomised": "Chance decided each patient's treatment, so a difference between arms is "
        "its effect.",
        "Arm": "The patients on one treatment. The others are compared with the control.",
        "Allocation": "Whether the treatment was given at random.",
        "Prognosis": "The outcome that a patient's features predict, whatever their arm.",
        "Forest plot": "An estimate and its interval for each subgroup, one to a row.",
        "Interaction p-value": "Whether the effect differs between a feature's levels. Holm's "
        "method allows for the number of features.",
        "Strength of evidence (χ²)": "How far a difference lies beyond its own uncertainty. "
        "Larger is stronger; go by the p-value.",
        "Exposure": "A treatment that was not given at random, so its arms have to be made alike.",
        "Prespecified, post hoc": "A subgroup that was named before the outcomes were seen, or "
        "one that was found afterwards.",
        "Doubly robust": "An estimate that holds if either the model of the outcome or that of "
        "the exposure is right.",
        "Number needed to treat": "How many patients must be treated for one event fewer.",
        "Effect modifier": "A feature along which the effect of a treatment, or of another "
        "feature, differs.",
        "Standardised difference": "How far the arms differ in a feature, in standard deviations. "
        "Under 0.1 is usually called balanced.",
        "Propensity": "A patient's chance of getting the treatment, from their features. Arms can "
        "be compared only where it overlaps.",
        "E-value": "How strongly an unmeasured factor would have to go with both treatment and "
        "outcome to explain the effect away.",
    },
    "Designs and sites": {
        "Design": "How the patients were sampled: with weights, in strata or clusters, or as cases "
        "and controls.",
        "Case-control study": "Cases and controls were sampled apart, so only ratios can be told.",
        "Survey weight": "How many people of the population a participant stands for. "
        "Estimates are weighted by it, and counts of patients are not.",
        "Unweighted": "Each participant counts once, so the figures describe the sample and not "
        "the population.",
        "Effective size": "The number of independent patients who would give as much information.",
        "Strata": "The parts of a population that were sampled separately.",
        "Clusters of a design": "Patients who share a site or a sampling unit. They are more "
        "alike than others, which widens intervals.",
        "Case mix": "The kinds of patients that a site sees, from which its expected outcomes "
        "follow.",
        "Funnel plot": "Each site against what its patients predict, with limits that narrow as "
        "sites grow. Chance seldom puts one past the outer limits.",
        "Overdispersion": "Sites differ more than chance would have it. The funnel widens to "
        "allow for that.",
    },
    "Latent features": {
        "Latent feature": "A short formula that joins several columns into one score.",
        "Guarded": "A formula has at most three inputs, and each class counts equally.",
        "Category score": "One number for all the columns of categories, in which each level "
        "earns points.",
        "Use ranks": "Each number is replaced by its place in order, so that extreme values count "
        "for less.",
        "Training patients": "Those to whom a formula was fitted. It always looks better on them.",
        "Generalized estimate (R)": "The vote of all the formulas together.",
        "Compactness": "How closely a class lies together: 1 if in one cloud, and near 0 if "
        "scattered.",
        "Anomalous patient": "One whom the formula puts on the wrong side, or far from the rest "
        "of their class.",
        "AUC": "The chance that a score ranks a patient with the event above one without. 0.5 is "
        "a coin toss and 1 is perfect.",
        "Cut-off": "The score that divides the two classes.",
        "Training weight": "How cleanly a formula splits the patients that it was fitted to. 1 is "
        "a clean split, and noise gives 0.25 to 0.5.",
        "Sensitivity, specificity": "The shares of patients with the event, and without it, who "
        "are placed rightly. Balanced accuracy is their mean.",
        "PPV": "Positive predictive value: the share with the event, among those whom the formula "
        "places on its side.",
        "Cross-validated": "Measured on patients who were not used to fit the formula.",
    },
    "The report": {
        "Pin": "Adds a figure to the report, with the choices that it was drawn with.",
        "House style": "A journal's way of writing p-values, decimals and intervals.",
        "STROBE, CONSORT": "Checklists of what to report of an observational study and of a trial.",
    },
}


def _entry(term: str, meaning: str) -> Component:
    """One that speaks of risks is hidden for a study that cannot tell them."""
    kind = "of-risks" if "risk" in f"{term} {meaning}".lower() else ""
    return html.Div([html.Dt(term), html.Dd(meaning)], className=kind)


def layout() -> Component:
    """The closed panel."""
    parts: list[Component] = []
    for topic, terms in TERMS.items():
        entries = [_entry(term, meaning) for term, meaning in terms.items()]
        parts += [html.H3(topic), html.Dl(entries)]
    return dmc.Drawer(
        html.Div(parts, className="glossary"),
        id="glossary",
        title="Glossary",
        position="right",
        size="30rem",
        overlayProps={"backgroundOpacity": 0.2},
        closeButtonProps={"aria-label": "Close"},
    )
