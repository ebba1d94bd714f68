"""The parts that hold a live session. Each is given those that it needs when it is made, and knows no others."""

from fleet_tui.session.live.claims import Claims
from fleet_tui.session.live.conversation import Conversation
from fleet_tui.session.live.ending import Ending
from fleet_tui.session.live.hooks import Hooks
from fleet_tui.session.live.last_checks import LastChecks
from fleet_tui.session.live.mail import Mail
from fleet_tui.session.live.policies import POLICIES
from fleet_tui.session.live.policies.pausing import Pausing
from fleet_tui.session.live.policies.policy import Means
from fleet_tui.session.live.policies.stale_reads import StaleReads
from fleet_tui.session.live.policies.token_limit import TokenLimit
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.reader import EventReader
from fleet_tui.session.live.shipping import Shipping
from fleet_tui.session.live.trials import Trials
from fleet_tui.session.live.verification.review_step import ReviewSteps
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.live.verification.supervisor import Supervisor
from fleet_tui.session.task_owner import TaskOwner


class Parts:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.run = connection.run
        self.options = connection.options
        self.reader = EventReader(connection)
        self.conversation = Conversation(connection)
        self.recording = Recording(connection)
        self.steps = ShellSteps(connection, self.recording)
        self.supervisor = Supervisor(connection, self.recording, self.steps, ReviewSteps(connection, self.recording))
        self.mail = Mail(connection)
        self.tasks = TaskOwner()
        self.trials = Trials(connection, self.steps, self.tasks)
        means = Means(connection, self.recording, self.supervisor, self.mail, self.tasks)
        self.policies = [policy(means) for policy in POLICIES]
        self.pausing = next(policy for policy in self.policies if isinstance(policy, Pausing))
        self.token_limit = next(policy for policy in self.policies if isinstance(policy, TokenLimit))
        reads = next(policy for policy in self.policies if isinstance(policy, StaleReads))
        claims = Claims(connection, self.recording, self.supervisor, reads)
        self.hooks = Hooks(connection, self.recording, claims, self.policies, self.mail)
        self.last_checks = LastChecks(connection, self.recording, self.supervisor, self.steps)
        self.shipping = Shipping(connection, self.recording, self.steps, self.last_checks)
        self.ending = Ending(means, self.last_checks, self.shipping, self.policies)
