"""`fleet-tui completion`"""

from argparse import Namespace

import shtab


def main(arguments: Namespace) -> int:
    print(shtab.complete(arguments.parser(), shell=arguments.shell))
    return 0
