"""Reads a release's list of public names, and finds those of them that today's list has lost.

A list maps subjects to words, and is stored as `subject: word word` lines under `[section]` headings. The words of a
subject that ends in `()` are its arguments in order, with `=` after an optional one and `*` before the keyword-only.
"""


def read(path):
    """A stored list, by section."""
    sections = {}
    for line in path.read_text().splitlines():
        if line.startswith("["):
            section = sections.setdefault(line.strip("[]"), {})
        elif line and not line.startswith("#"):
            subject, _, words = line.partition(":")
            section[subject] = words.split()
    return sections


def lost(released, today):
    """A line for each thing in the released section that would not work with today's."""
    losses = []
    for subject, words in released.items():
        if subject not in today:
            losses.append(subject)
        elif subject.endswith("()"):
            losses += [f"{subject}: {word}" for word in _lost_arguments(words, today[subject])]
        else:
            losses += [f"{subject}: {word}" for word in words if word not in today[subject]]
    return losses


def _lost_arguments(released, today):
    """Those that are gone, have moved, or are now required."""
    positional = released[: released.index("*")] if "*" in released else released
    positions_today = today[: today.index("*")] if "*" in today else today
    for place, word in enumerate(released):
        rivals = positions_today[place : place + 1] if place < len(positional) else today
        if word != "*" and word not in rivals and f"{word}=" not in rivals:
            yield word
    known = {word.rstrip("=") for word in released} | {"*", "..."}
    yield from (f"now needs {word}" for word in today if not word.endswith("=") and word not in known)
