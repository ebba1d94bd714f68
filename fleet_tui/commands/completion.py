"""`fleet-tui completion`"""

from argparse import Namespace

import shtab

from fleet_tui.commands.console import say


def main(arguments: Namespace) -> int:
    say(shtab.complete(arguments.parser(), shell=arguments.shell))
    return 0
