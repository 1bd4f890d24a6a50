"""Materialized views: deciding how little of one must be computed again, and doing it in one commit."""

from headrace.views.model import Policy, Reason, Refreshed, RefreshPlan, Technique, View
from headrace.views.refreshing import obstacle_to_increments, plan_refresh, refresh

__all__ = [
    "Policy",
    "Reason",
    "RefreshPlan",
    "Refreshed",
    "Technique",
    "View",
    "obstacle_to_increments",
    "plan_refresh",
    "refresh",
]
