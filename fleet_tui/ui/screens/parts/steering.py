"""The bindings and the parts that several screens share."""

from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.parts.branch import BranchActions
from fleet_tui.ui.screens.parts.checks import CheckActions
from fleet_tui.ui.screens.parts.part import Part, Target
from fleet_tui.ui.screens.parts.putting_back import PuttingBack
from fleet_tui.ui.screens.parts.run import RunActions
from fleet_tui.ui.screens.parts.taking_back import TakingBack
from fleet_tui.ui.screens.parts.todos import TodoActions
from fleet_tui.ui.screens.parts.workers import WorkerActions

NAVIGATION_BINDINGS = [
    *bind("inbox problems plan account run_diff workers overview worker_types model", "app."),
    *bind("earlier later beginning next_problem", "app."),
]
"""The keys that open other screens and move through a session. The app runs them, for it alone knows all screens."""

STEERING_BINDINGS = [
    *NAVIGATION_BINDINGS,
    *TodoActions.BINDINGS,
    *PuttingBack.BINDINGS,
    *TakingBack.BINDINGS,
    *BranchActions.BINDINGS,
    *WorkerActions.BINDINGS,
    *CheckActions.BINDINGS,
    *RunActions.BINDINGS,
]
"""The keys of a screen that holds the `steering_parts`."""


def steering_parts(target: Target) -> list[Part]:
    """Return the parts of a screen from which the user steers the run."""
    return [
        TodoActions(target),
        PuttingBack(target),
        TakingBack(target),
        BranchActions(target),
        WorkerActions(target),
        CheckActions(target),
        RunActions(target),
    ]
