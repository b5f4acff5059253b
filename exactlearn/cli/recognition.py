"""Tells a report that a command wrote from a document, which `-o` must never replace.

Each form is known by its whole shape, so that notes which quote a report are still notes.
"""

import re

_CHECKED = (
    r"[\d,]+ steps? in [\d,]+ files?: [\d,]+ ok, [\d,]+ rounded, [\d,]+ wrong, [\d,]+ unchecked\.[^\n]*\n"
)
_FINDING = r"[^\n]*?\d:\d++: (?:ok|rounded|wrong|unchecked): [^\n]*\n(?>(?: *\d+ \||     )[^\n]*\n)++\n"
_REPRODUCED = r"(?:All \d+ results match: \d+ printed in the texts, and \d+ ours|\d+ of \d+ results failed)\."
_PREFACE = rf"Each value is computed exactly from a model[^\n]*{_REPRODUCED}"
_FORMS = (
    rf"(?>{_FINDING})*+{_CHECKED}(?:Add --show unchecked [^\n]*\n)?",
    rf"(?:::(?:error|notice) file=[^\n]*\n)*+{_CHECKED}",
    r'\{"files": \[\n(?: [^\n]*\n)*+\], "summary": \{"ok": [^\n]*\}\}\n',
    r'\{\n  "results": \[\n    \{\n      "example": "\w+",\n      "claim": .*'
    r'\n      "fault": [^\n]*\n    \}\n  \]\n\}\n',
    r'<!DOCTYPE html>\n(?:[^\n]*\n){0,200}<main class="exactlearn">\n'
    r"<h1>(?:Checked steps|Worked examples)</h1>\n.*</main>\n</body>\n</html>\n",
    rf"[^\n]+ \(\w+\)\n=+\n\n.*\n\n{_REPRODUCED}\n",
    rf"# Worked examples\n\n{_PREFACE}\*\*\n.*\n---\n\n{_REPRODUCED}\n",
    rf"\\documentclass\{{article\}}\n(?:\\[^\n]*\n){{0,12}}\\maketitle\n\n{_PREFACE}\}}\n.*\\end\{{document\}}\n",
)


def is_report(text: str) -> bool:
    return any(re.fullmatch(form, text, re.DOTALL) for form in _FORMS)
