"""The upload control. `assets/upload.js` draws it and streams the file to the server."""

from dash.development.base_component import Component

from ceda_core.limits import limits
from ceda_core.service.uploads import too_large


class Upload(Component):
    """A real file input with drag and drop and a progress bar.

    A file that can be read is opened, with the recipe that this browser last used for it. One that
    cannot gets its message, and the open analysis stays.
    """

    _namespace = "ceda_components"
    _type = "Upload"

    def __init__(self, **props: object) -> None:
        self._prop_names = ["id", "into", "hint", "maxBytes", "tooLarge"]
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        super().__init__(**props)


def upload_control(hint: str = "CSV, Excel, SPSS, Stata, SAS or Parquet") -> Component:
    """The upload control. It needs no callback."""
    return Upload(
        id="upload",
        hint=f"{hint}, up to {limits().megabytes:,} MB",
        maxBytes=limits().bytes,
        tooLarge=str(too_large()),
    )
