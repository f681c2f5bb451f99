"""A second file, to check findings on. It is stored like any upload, and the open one stays.

Put `second_file_control(id)` in a layout and `second_file_key(id)` among a view's controls, then
pass that control's value to `second_file`.
"""

from dataclasses import dataclass

import pandas as pd
from dash import Input, html
from dash.development.base_component import Component

from ceda_core.cohort import Aligned, Cohort, new_patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Reading, Recipe
from ceda_core.service.faults import DataGone
from ceda_core.service.storage import too_large
from ceda_core.service.web import DEMOS_ONLY, visitor
from ceda_core.service.workspace import Source, workspace
from ceda_core.settings import settings
from components.kit.choices import kept_store
from components.kit.feedback import notice
from components.kit.upload import UploadControl


@dataclass(frozen=True)
class SecondFile:
    """One of the visitor's uploads. What is made from it is cached, and deleted with it."""

    source: Source

    @property
    def title(self) -> str:
        """The file's name."""
        return self.source.title

    @property
    def table(self) -> pd.DataFrame:
        """The file as read."""
        return workspace().table(self.source.id, Reading())

    def cohort(self, recipe: Recipe) -> Cohort:
        """Its whole cohort under a recipe, whose way of reading belongs to the other file."""
        return workspace().whole(self.source.id, recipe.model_copy(update={"reading": Reading()}))

    def new_patients(self, first: Cohort, recipe: Recipe) -> Aligned:
        """That cohort without the patients of the `first`, and notes that count them."""
        return new_patients(first, self.cohort(recipe))


def second_file_control(id: str, hint: str = "Other patients, with the same columns") -> Component:
    """The upload control, and the store that it leaves the file's data key in."""
    upload = UploadControl(
        id=id, into=f"{id}-key", hint=hint, maxBytes=settings().max_bytes, tooLarge=str(too_large())
    )
    control = notice(DEMOS_ONLY) if workspace().settings.demos_only else upload
    return html.Div([control, kept_store(f"{id}-key")], className="second-file")


def second_file_key(id: str) -> Input:
    """The control that changes when a file has arrived."""
    return Input(f"{id}-key", "data", allow_optional=True)


def second_file(arrived: dict[str, str] | None) -> SecondFile | None:
    """The file that the control took, or None before it has taken one."""
    if not arrived:
        return None
    try:
        return SecondFile(workspace().source(visitor(), arrived["key"]))
    except DataGone:
        raise CedaError("The second file is no longer stored. Upload it again.") from None
