"""What fleet-tui does unasked while a fleet works. Each policy is one file, and all are listed here."""

from fleet_tui.session.live.policies.auditing import Auditing
from fleet_tui.session.live.policies.briefing import Briefing
from fleet_tui.session.live.policies.budgets import Budgets
from fleet_tui.session.live.policies.dropping import Dropping
from fleet_tui.session.live.policies.fencing import Fencing
from fleet_tui.session.live.policies.granting import Granting
from fleet_tui.session.live.policies.loops import Loops
from fleet_tui.session.live.policies.models import Models
from fleet_tui.session.live.policies.pausing import Pausing
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.policies.requeuing import Requeuing
from fleet_tui.session.live.policies.stale_reads import StaleReads
from fleet_tui.session.live.policies.stalls import Stalls
from fleet_tui.session.live.policies.ticking import Ticking
from fleet_tui.session.live.policies.token_limit import TokenLimit
from fleet_tui.session.live.policies.waking import Waking
from fleet_tui.session.live.policies.worker_cap import WorkerCap

POLICIES: tuple[type[Policy], ...] = (
    Pausing,
    TokenLimit,
    Loops,
    Budgets,
    Granting,
    Fencing,
    Dropping,
    Briefing,
    StaleReads,
    Models,
    Auditing,
    Stalls,
    Waking,
    Requeuing,
    Ticking,
    WorkerCap,
)
