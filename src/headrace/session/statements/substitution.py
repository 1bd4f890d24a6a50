"""`${key}` in a statement stands for that setting, as raw text and also inside quotes."""

from __future__ import annotations

from headrace.query.settings import Settings


def with_settings(text: str, settings: Settings) -> str:
    """A key that is not set stays as it is, which outside quotes is a syntax error."""
    if "${" in text and settings.own("spark.sql.variable.substitute") != "false":
        for key, value in settings.all().items():
            text = text.replace(f"${{{key}}}", value)
    return text
