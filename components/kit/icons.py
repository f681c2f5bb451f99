"""Line icons, drawn here so that none is fetched. They take the colour of the text."""

from urllib.parse import quote

from dash import html
from dash.development.base_component import Component

_RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
PATHS = {
    "data": "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
    "findings": "M9.5 21h5M9 17.5h6V15a6.5 6.5 0 1 0-6 0z",
    "factors": "M4 4v16M8 7h12M8 12h8M8 17h4",
    "perspectives": "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
    "groups": "M3 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0M9 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "landscape": "M3 19L9.5 6l4.5 8.5l2.5-4L21 19z",
    "treatment": "M12 4v16M3 8h7M6.5 6.5v3M8 16h12M14 14.5v3",
    "survival": "M4 4v16h16M7.5 6H11v4h4v5h5",
    "latent": "M18 5H6l7 7l-7 7h12",
    "report": "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6",
    "patient": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M5 20a7 5 0 0 1 14 0",
    "upload": "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
    "download": "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 16v4h16v-4",
    "pin": "M8 4h8M9.5 4v6L6 14.5h12L14.5 10V4M12 14.5V21",
    "undo": "M8 5L4 9l4 4M4 9h10.5a5 5 0 0 1 0 10H9",
    "remove": "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
    "lock": "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
    "info": f"{_RING}M12 11v5.5M12 7.5v.1",
    "warning": "M12 4L2.5 20h19zM12 10v4.5M12 17.3v.1",
    "check": "M5 12.5l4.5 4.5L19 7.5",
    "close": "M6 6l12 12M18 6L6 18",
    "link": "M9 15l6-6M11 6.5l1-1a4.6 4.6 0 0 1 6.5 6.5l-1 1M13 17.5l-1 1A4.6 4.6 0 0 1 5.5 12l1-1",
    "tour": f"{_RING}M10 8.5l5.5 3.5l-5.5 3.5z",
    "glossary": "M12 6.5C10 5 7 4.5 3 5v13c4-.5 7 0 9 1.5c2-1.5 5-2 9-1.5V5c-4-.5-7 0-9 1.5v13",
    "projector": "M3 4h18M5 4v11h14V4M12 15v3M8 21l4-3l4 3",
    "moon": "M20 14.5A8.5 8.5 0 1 1 9.5 4A7 7 0 0 0 20 14.5z",
    "sun": "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 3v2M12 19v2M3 12h2M19 12h2"
    "M5.6 5.6L7 7M17 17l1.4 1.4M5.6 18.4L7 17M17 7l1.4-1.4",
    "down": "M6 9.5l6 6l6-6",
    "next": "M5 12h14M13 6l6 6l-6 6",
}


def icon(name: str) -> Component:
    """A decoration beside words. Screen readers pass over it."""
    svg = (
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='black' "
        "stroke-width='1.8' stroke-linecap='round' stroke-linejoin='round'>"
        f"<path d='{PATHS[name]}'/></svg>"
    )
    mask = f'url("data:image/svg+xml,{quote(svg, safe=" /=:")}")'
    return html.Span(className="icon", style={"maskImage": mask})
