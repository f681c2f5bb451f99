"""Do hospitals, or years, differ, and do the findings hold in each?"""

from ceda_core.analysis.sites.following import FollowedFindings, follow_findings
from ceda_core.analysis.sites.outcomes import SiteOutcomes, compare_sites
from ceda_core.analysis.sites.places import site_columns

__all__ = ["FollowedFindings", "SiteOutcomes", "compare_sites", "follow_findings", "site_columns"]
