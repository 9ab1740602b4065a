"""The `sapper` command without the cost of a new process."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest
import typer

from sapper.commands.app import app, main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def refused(self, hint):
        """Whether the command could not run, and said why in one line."""
        return (self.code, self.out, self.err.count("\n")) == (2, "", 1) and hint in self.err


def sapper(*arguments):
    out, err = io.StringIO(), io.StringIO()
    argv = patch.object(sys, "argv", ["sapper", *map(str, arguments)])
    with argv, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main()
    return Result(ended.value.code, out.getvalue(), err.getvalue())


def commands(group=None, prefix=""):
    """Every command by its words, those within a group too."""
    found = {}
    for name, command in getattr(group or typer.main.get_command(app), "commands", {}).items():
        found |= {prefix + name: command, **commands(command, f"{prefix}{name} ")}
    return found
