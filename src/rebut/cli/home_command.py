"""The `home` command: the home screen, with flags. Bare `rebut` does without their imports."""

from rebut.cli.app import print_help
from rebut.cli.flags import SessionFlags
from rebut.cli.home import has_screen, open_home


def home(*, flags: SessionFlags) -> int:
    if flags.terminal or flags.json or not has_screen():
        print_help()
        return 0
    return open_home(flags)
