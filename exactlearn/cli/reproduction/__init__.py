"""The reports of `exactlearn reproduce`."""

from .report import check_examples
from .writers import as_html, as_json, as_latex, as_markdown, as_text

WRITERS = {"text": as_text, "json": as_json, "latex": as_latex, "markdown": as_markdown, "html": as_html}

__all__ = ["WRITERS", "check_examples"]
