"""The library's remedies, in the command's terms."""

from streammetrics.errors import Remedy

_REMEDIES = {
    Remedy.OMIT_MISSING: "To leave such rows out, pass --omit-missing.",
    Remedy.SAME_SETTINGS: "Give every eval or compare the same options, in order.",
    Remedy.MORE_GROUPS: "If so many are meant, use Python, where you can raise max_groups.",
}


def in_command_terms(message: str) -> str:
    for remedy, wording in _REMEDIES.items():
        message = message.replace(remedy, wording)
    return message
