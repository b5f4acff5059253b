"""Users' text, made unable to steer a terminal or a CI runner."""

import json

from exactlearn.model.escaping import INNER_COMMAND, visible, without_commands

_SPACES = str.maketrans({"\t": "    ", "\ufeff": ""} | dict.fromkeys("\xa0\u2002\u2003\u2009\u202f", " "))


def inert(text: str) -> str:
    """The text on one line, with control characters spelled out and a space inside each CI command."""
    shown = text if text.isprintable() else visible(text.translate(_SPACES))
    return without_commands(shown)


def inert_json(value: object) -> str:
    """JSON on one line of ASCII, which reads back unchanged."""
    return INNER_COMMAND.sub(r"#\\u0023", json.dumps(value))
