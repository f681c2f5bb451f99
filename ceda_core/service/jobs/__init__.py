"""Analyses that run while a page polls, in threads or on a cluster."""

from ceda_core.service.jobs.job import Scope, Status

__all__ = ["Scope", "Status"]
