"""The upload control. `assets/kit/upload.js` draws it and streams the file to the server."""

from collections.abc import Mapping

from dash import dcc, html
from dash.development.base_component import Component

from ceda_core.service.storage import too_large
from ceda_core.service.web import DEMOS_ONLY
from ceda_core.service.workspace import workspace
from ceda_core.settings import settings
from components.kit.blocks import button
from components.kit.feedback import notice


class UploadControl(Component):
    """A real file input with drag and drop and a progress bar.

    A file that can be read is opened, with the recipe that this browser last used for it. One that
    cannot gets its message, and the open analysis stays. If another way of reading it might help,
    the control asks for one among its `choices`, and sends the file again.
    """

    _namespace = "ceda_components"
    _type = "Upload"

    def __init__(self, **props: object) -> None:
        self._prop_names = ["id", "into", "hint", "maxBytes", "tooLarge", "choices"]
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        super().__init__(**props)


def upload_control(choices: Mapping[str, tuple[str, Mapping[str, str]]]) -> Component:
    """The upload control, with the label and options of each part of a reading."""
    if workspace().settings.demos_only:
        return notice(DEMOS_ONLY)
    return UploadControl(
        id="upload",
        hint=f"CSV, Excel, SPSS, Stata, SAS or Parquet, up to {settings().max_megabytes:,} MB",
        choices=choices,
        maxBytes=settings().max_bytes,
        tooLarge=str(too_large()),
    )


def file_button(label: str, id: str) -> Component:
    """A button for a small file, such as a recipe, which arrives as the `contents` of `id`."""
    # The label gives the hidden file input a name.
    return html.Label(dcc.Upload(button(label, icon="upload"), id=id))
