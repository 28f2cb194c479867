import logging

import click
from click.testing import CliRunner

import lightfield as lf


def run(function):
    group = lf.terminal.Group(commands=[click.command("go")(function)])
    return CliRunner().invoke(group, ["go"], catch_exceptions=False)


def test_messages_go_to_standard_error_and_names_stay_text():
    def command():
        logging.getLogger("lightfield.compiled").info("Compiling.")
        raise lf.InputError("it is bad.", "[red]\x1b[2J\udcff.lfr")

    result = run(command)

    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == "Compiling.\nError: [red]\\x1b[2J\\udcff.lfr: it is bad.\n"


def test_a_command_runs_to_its_end_before_a_failure_sets_the_exit_status():
    def command():
        outcomes = [
            lf.batch.Outcome(None, "failed", error="a: bad."),
            lf.batch.Outcome(None, "done"),
        ]
        lf.terminal.show(str(len(list(lf.terminal.follow(outcomes, 2, "decoded")))))

    result = run(command)

    assert (result.exit_code, result.stdout) == (1, "2\n")
    assert result.stderr == "Error: a: bad.\n1 decoded, 1 failed.\n"
