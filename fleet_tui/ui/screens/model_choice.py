"""Asks the user for the model of one worker, or of all."""

from collections.abc import AsyncIterator

from fleet_tui.core.state import Run
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.rows import para
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.views.models import model_row
from fleet_tui.ui.widgets.prompt import Question

NONE_OF_ITS_OWN = "that of the other workers"


def ask_for_a_model(app: BaseApp, run: Run, question: Question) -> None:
    """List the account's models. A provider of the user's own has no list, so there the name is typed."""
    offers = run.offers
    if offers is None:
        question.label += f" (empty for {NONE_OF_ITS_OWN})" if question.empty else ", as your provider names it"
        app.screen.post_message(question)
        return

    async def entries() -> AsyncIterator[Entry]:
        if question.empty:
            yield Entry("", para(NONE_OF_ITS_OWN, "dim"))
        for offer in offers:
            if not offer.disabled:
                yield Entry(offer.id, model_row(run, offer, offers))

    def chosen(model: str | None) -> None:
        if model is not None:
            question.then(model)

    app.push_screen(Choice(question.label, entries, first=question.text), chosen)
