"""Shows models: in the list of an account's, and where a plan names them."""

from collections.abc import Sequence

from fleet_tui.core.account import ModelOffer
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.core.worker_models import named_models, why_not, with_multiplier
from fleet_tui.ui.rows import Para, fit, line, para, size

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


def for_approval(run: Run) -> list[Para]:
    named = named_models(run)
    paras = [para("Models that the plan names, which you approve with it", "accent bold")] if named else []
    for model, todos in named.items():
        name = one_line(with_multiplier(model, run.offers))
        paras.append(Para(((name, "warn"), (f"  {one_line(', '.join(todos))}", "bold"))))
        if cause := why_not(run, model):
            paras.append(para(one_line(cause), "bad"))
    return paras


def unusable(run: Run) -> str:
    """Say why a model that the plan names cannot be used, if one cannot."""
    for model, todos in named_models(run).items():
        if cause := why_not(run, model):
            return one_line(f"The todo {todos[0]} cannot run on the model that it names. {cause}")
    return ""
