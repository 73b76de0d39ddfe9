"""The links that the governor does not guard as they really are, in words for `check`, the log and the status."""

from collections import defaultdict

from ur5e_ik.errors import listed
from ur5e_ik.scene.workcell import Workcell

_MAX_REASONS = 20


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
