"""A row in the list of an account's models."""

from collections.abc import Sequence

from fleet_tui.core.account import ModelOffer
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.ui.rows import Para, fit, line, size

LONGEST_NAME = 40


def model_row(run: Run, offer: ModelOffer, offers: Sequence[ModelOffer]) -> Para:
    name_width = min(LONGEST_NAME, max(size(other.id) for other in offers))
    multiplier = "" if offer.multiplier is None else f"{offer.multiplier:g}×"
    if offer.disabled:
        tone = "dim"
        remark = ("disabled by policy", "bad")
    elif offer.id == run.current_model:
        tone = "bold"
        remark = ("current", "ok")
    else:
        tone = ""
        remark = ("", "")
    name = fit(((one_line(offer.id), tone),), name_width)
    return line(*name, (f"  {multiplier:>6}  ", "dim"), remark)
