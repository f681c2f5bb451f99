"""The dashboard with one more page, whose job runs until a test releases it."""

import sys

from dash import html

import pages
from ceda_core import cli
from components.kit.live.area import live, live_area
from components.kit.page import Page
from tests.cluster.analyses import held


def register(app):
    @live(app, "held")
    def show(view):
        return html.P(f"Counted {view.result(held, name=view.source.title)} patients")


if __name__ == "__main__":
    page = Page(
        path="/held",
        title="Held",
        question="?",
        icon="info",
        layout=lambda: live_area("held"),
        register=register,
    )
    pages.PAGES = (*pages.PAGES, page)
    sys.exit(cli.main())
