"""The command line: its arguments, and its exit status."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from spkrec._version import __version__

_EPILOG = "verify and compare exit with 0 for yes and 1 for no. Every error exits with 2."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"spkrec: {message}. See '{self.prog} --help'.\n")


def _count_or_range(text: str) -> int | tuple[int, int]:
    least, dash, most = text.partition("-")
    if not least.isdecimal() or (dash and not most.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is no number such as 3, or range such as 2-5")
    return (int(least), int(most)) if dash else int(least)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="spkrec", description="Recognise speakers.", epilog=_EPILOG)
    parser.suggest_on_error = True
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *operands: str) -> argparse.ArgumentParser:
        """An operand may end in how many it takes, as in a regular expression."""
        own = commands.add_parser(name, help=summary, description=summary, epilog=_EPILOG)
        for operand in operands:
            name = operand.rstrip("?*+")
            own.add_argument(name.lower(), metavar=name, nargs=operand[len(name) :] or None)
        own.add_argument("--json", action="store_true", help="print JSON, not a table")
        return own

    enroll = command("enroll", "add people; make the gallery if new", "GALLERY", "NAME?", "FILE*")
    enroll.add_argument("--folder", metavar="DIR", help="with a folder of recordings per person")
    command("remove", "remove a person", "GALLERY", "NAME")
    command("list", "list who is enrolled", "GALLERY")
    command("identify", "name the speaker of each file; - is a stranger", "GALLERY", "FILE+")
    command("verify", "tell whether a file is of that person", "GALLERY", "NAME", "FILE")
    command("compare", "tell whether two files are of one person", "A", "B")
    diarize = command("diarize", "tell who speaks when", "FILE")
    diarize.add_argument("--gallery", help="the people to name")
    diarize.add_argument("--rttm", action="store_true", help="print RTTM, not a table")
    for own in (diarize, command("cluster", "group files by voice", "FILE+")):
        own.add_argument("--speakers", type=_count_or_range, metavar="N", help="as 3, or 2-5")
    evaluate = command("evaluate", "EER, minDCF and Cllr of a score file", "KEY", "SCORES")
    evaluate.add_argument("--p-target", type=float, default=0.01, metavar="P", help="for minDCF")
    evaluate.add_argument("--plot", metavar="IMAGE", help="write a DET plot, such as det.png")
    if not arguments or arguments[0] not in commands.choices:
        return parser.parse_args(arguments)
    # Unlike the outer parser, a command's own takes options between its operands.
    options = argparse.Namespace(command=arguments[0])
    return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:], options)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    from spkrec import _commands  # not before, so that --help is quick

    console = _commands.Console(options.json)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: console.say(f"warning: {message}")
            is_no = _commands.COMMANDS[options.command](options, console) is False
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # a traceback would exit with 1, which means "no"
        console.report(error)
        return 2
    return 2 if console.has_failed else int(is_no)
