"""The cards over the scene: what each arm is doing, what came of the last action, and what to do next."""

from ur5e_ik.status import Activity, Reason
from ur5e_ik.viewer.colours import LEGEND
from ur5e_ik.viewer.page.widgets import escaped
from ur5e_ik.viewer.pendant.pendant import NO_CONTROLLER, Headline, Pendant
from ur5e_ik.viewer.pendant.session import Tone

_TROUBLES = (Reason.ROBOT, Reason.BAD_INPUT, Reason.FORCE_LIMIT, Reason.FORCE_SENSOR, Reason.STANDBY)
_SIGNS = {Tone.SUCCESS: "✓", Tone.NEUTRAL: "", Tone.REFUSAL: "✕"}


def status_card(name: str, headline: Headline, pendant: Pendant | None = None, *, with_advice: bool = False) -> str:
    """As HTML. `name` tells the arm from others, and may be empty."""
    title = f"<em>{escaped(name)}</em>" if name else ""
    state = f'<b class="pendant-{_look_of(headline)}">{escaped(headline.state)}</b>'
    message = headline.message if pendant is None else pendant.player.status_in_own_steps(headline.message)
    parts = [f'<div class="pendant-status" role="status">{title}{state}<span>{escaped(message)}</span></div>']
    if pendant is not None:
        notice = pendant.session.notice
        if notice is not None:
            text = escaped(pendant.player.with_step_numbers(notice.text))
            parts.append(
                f'<div class="pendant-{notice.tone.value}"><b>{_SIGNS[notice.tone]}</b><span>{text}</span></div>'
            )
        elif with_advice and pendant.is_live and headline.state == Activity.IDLE:
            parts.append(f'<div class="pendant-advice">{_advice(pendant)}</div>')
    return f'<div class="pendant-card">{"".join(parts)}</div>'


def legend() -> str:
    """As HTML."""
    entries = [
        f'<span><i style="background: rgb{colour.rgb_bytes()}"></i>{text}</span>' for text, colour in LEGEND.items()
    ]
    return f'<div class="pendant-legend" aria-label="Legend">{"".join(entries)}</div>'


def _look_of(headline: Headline) -> str:
    if headline.state == Activity.IDLE and headline.reason != Reason.NONE:  # as after a fault that is over
        return "held"
    if headline.state in (NO_CONTROLLER, Activity.BLOCKED) or headline.reason in _TROUBLES:
        return "trouble"
    if headline.state in (Activity.PAUSED, Activity.STOPPING) or headline.reason == Reason.SPEED_OVERRIDE:
        return "held"
    return "ready" if headline.state == Activity.IDLE else "busy"


def _advice(pendant: Pendant) -> str:
    if not pendant.session.may_move:
        return "Moving is off. Drag the arrows on the tool to place a ghost, or tick <b>Allow moving</b>."
    if pendant.target.follows:
        return "Drag the arrows on the tool, and the arm follows."
    if pendant.target.pose is None:
        return "Drag the arrows on the tool to place a ghost."
    return "Press <b>Preview</b> to see the way, or <b>MoveJ</b> or <b>MoveL</b> to go there."
