"""Wording that the command, training and the plugin share."""


def some(number: int, thing: str) -> str:
    """Such as `1 cell` or `1,200 cells`."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
