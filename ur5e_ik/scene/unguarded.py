"""The links that the governor does not guard as they really are, in words for `check`, the log and the status."""

from collections import defaultdict
from collections.abc import Sequence

from ur5e_ik.scene.workcell import Workcell

_MAX_REASONS = 20
_MAX_NAMES = 8  # in one sentence


def unguarded_links(cell: Workcell) -> dict[str, str]:
    """For each link of the arm or its furniture that is not guarded, or only in part, why."""
    unread = {link: why for link, why in cell.furniture.unread.items() if link not in cell.settings.link_capsules}
    return unread | cell.keep_outs.arm.unguarded


def unguarded_warnings(cell: Workcell) -> list[str]:
    """A sentence for each reason why some of the arm's links are not guarded."""
    links_by_reason = defaultdict(list)
    for link, reason in cell.keep_outs.arm.unguarded.items():
        links_by_reason[reason].append(link)
    groups = list(links_by_reason.items())
    warnings = [f"not fully guarded: {listed(links)}: {reason}" for reason, links in groups[:_MAX_REASONS]]
    others = [link for _, links in groups[_MAX_REASONS:] for link in links]
    return [*warnings, f"not fully guarded either: {listed(others)}"] if others else warnings


def listed(names: Sequence[str]) -> str:
    """The first few, and a count of the rest."""
    text = ", ".join(names[:_MAX_NAMES])
    return text if len(names) <= _MAX_NAMES else f"{text} and {len(names) - _MAX_NAMES} more"
