"""The product's words, in a panel that opens over any page."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

TERMS = {
    "Your table": {
        "Response": "The outcome to explain: one column, several joined, or a time to an event.",
        "Reference": "The value of the response that means no event. Every other value counts "
        "as an event.",
        "Feature": "A column that may explain the response.",
        "Level": "One value of a feature, such as “Smoker”. A number is cut into ranges, called "
        "bins, which are then its levels.",
        "Cohort": "All the patients who are analysed.",
        "Perspective": "One or more features by which the cohort is split, such as age.",
        "Sub-collection": "One part of that split, such as those aged 65 or more. Choose one in "
        "the header bar to analyse it alone.",
        "Recipe": "Every choice that you made, without any rows. It can be saved and used again.",
    },
    "Risks": {
        "Risk": "The share of patients who have the event. ▲ marks a risk above that of all the "
        "patients shown, and ▼ one below it.",
        "95% interval": "The range of risks that fit the data. It is wide when patients are few.",
        "Odds": "Patients with the event for each patient without it. A risk of 20% is odds of "
        "1 to 4.",
        "Association": "Two things go together. That does not show that one causes the other.",
        "Small count": "A number of patients low enough to point to a person. Reports hide it.",
    },
    "Factors": {
        "Major factor": "A feature that says more about the response than chance would explain.",
        "Set, order": "One to three features taken together. The order is how many.",
        "Interaction": "Features that say much more together than each does alone.",
        "Concurrent": "Features that each add something, without interacting.",
        "Redundant": "A set in which some feature adds nothing to the others.",
        "Uncertainty (entropy, H)": "How hard the response is to guess. It is 0 if all patients "
        "have the same outcome.",
        "Uncertainty left (CE)": "Conditional entropy: the uncertainty once a set of features is "
        "known. Lower is better.",
        "Removed (CE-drop)": "The uncertainty that a set takes away: H minus CE.",
        "Last step (SCE-drop)": "What a set removes beyond the best of its smaller sets.",
        "Beyond chance (adjusted drop)": "The CE-drop minus what the set removes from shuffled "
        "data. It is fair to features with few levels and with many.",
        "Adjust for": "Covariates, such as age and sex, that every comparison holds equal.",
        "Adjusted risk": "The risk that these patients would have with everyone's covariates.",
        "Observed ÷ expected": "The events seen, over those that the covariates alone predict.",
        "Shuffle": "The analysis run again with the outcomes dealt out at random, to see what "
        "chance alone gives.",
        "p-value": "How often chance alone would give a result this strong. For factors and "
        "groups it allows, by default, for everything that was tried.",
        "Contingency table": "Counts of patients by the levels of some features and by outcome.",
        "MCE": "Mutual conditional entropy: 0 if two features fix each other, and 1 if they are "
        "unrelated.",
    },
    "Groups and the landscape": {
        "Group": "The patients who meet one to three conditions, such as “Smoker and 65 or more”. "
        "The papers call a confirmed one a major category.",
        "Confirmed": "Too strong to be chance under the chosen rule. It is still an association.",
        "Other mix (◆)": "The kind or timing of a group's outcomes differs, but not its risk.",
        "Overlap": "How alike a group's uncertainty and that of a random group of its size are, "
        "from 0 (clearly different) to 1 (the same).",
        "Code-ID": "A name for a group whose patients nearly all have the same outcome.",
        "Cluster": "Patients who belong to much the same groups.",
        "Branch": "Groups that hold much the same patients.",
        "Atypical patient": "One who is ill among patients of low risk, or well among those of "
        "high risk.",
        "Held out": "Patients who had no part in finding a result, and so can test it fairly.",
    },
    "Time to event": {
        "Censored": "Follow-up ended before any event, so the outcome after that is unknown.",
        "Competing event": "An event that rules out the one of interest, such as death from "
        "another cause.",
        "Horizon": "The time up to which risks are given.",
        "Hazard ratio": "From a Cox model: how many times as fast events occur at one level as "
        "at another.",
    },
    "Latent features": {
        "Latent feature": "A short formula that joins several columns into one score.",
        "AUC": "The chance that a score ranks a patient with the event above one without. 0.5 is "
        "a coin toss and 1 is perfect.",
        "Cross-validated": "Measured on patients who were not used to fit the formula.",
    },
}


def layout() -> Component:
    """The closed panel."""
    parts: list[Component] = []
    for topic, terms in TERMS.items():
        entries = [part for term in terms for part in (html.Dt(term), html.Dd(terms[term]))]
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
