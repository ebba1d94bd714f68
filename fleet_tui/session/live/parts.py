"""The parts that hold a live session. Each is given those that it needs when it is made, and knows no others."""

from fleet_tui.session.live.conversation import Conversation
from fleet_tui.session.live.ending import Ending
from fleet_tui.session.live.hooks import Hooks
from fleet_tui.session.live.last_checks import LastChecks
from fleet_tui.session.live.policies import POLICIES
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.reader import EventReader
from fleet_tui.session.live.shipping import Shipping
from fleet_tui.session.live.verification.claims import Claims
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.live.verification.supervisor import Supervisor


class Parts:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.run = connection.run
        self.options = connection.options
        self.reader = EventReader(connection)
        self.conversation = Conversation(connection)
        self.recording = Recording(connection)
        self.steps = ShellSteps(connection, self.recording)
        self.supervisor = Supervisor(connection, self.recording, self.steps)
        self.policies = [policy(connection, self.recording, self.supervisor) for policy in POLICIES]
        claims = Claims(connection, self.recording, self.supervisor)
        self.hooks = Hooks(connection, self.recording, claims, self.policies)
        self.last_checks = LastChecks(connection, self.recording, self.supervisor, self.steps)
        self.shipping = Shipping(connection, self.recording, self.steps, self.last_checks)
        self.ending = Ending(
            connection, self.recording, self.supervisor, self.last_checks, self.shipping, self.policies
        )
