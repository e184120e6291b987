"""The real program on a pseudo-terminal."""

import os
import re
import signal
import sys

import psutil
import pytest

from tests.support.sandbox import REBUT, alive, wait_until
from tests.support.screens import Terminal

FULL_SCREEN = b"\x1b[?1049h"


def launch(sandbox, *arguments, **variables):
    command = [*(sandbox.program or ()), *arguments]
    return Terminal(command, sandbox.folder, {**os.environ, **variables}, forked=not sandbox.program)


def test_a_direct_command_leaves_its_summary_in_the_scrollback(sandbox):
    sandbox.program = REBUT
    sandbox.agent("two", "Adopt it \x1b]0;owned\x07 in March.")
    with launch(sandbox, "one-two", "Adopt?", "-t", "1", NO_COLOR="1") as terminal:
        assert terminal.wait() == 0 and terminal.sane and FULL_SCREEN in terminal.output
    record = sandbox.record()
    assert "in March." in terminal.scrollback and "one says" not in terminal.scrollback
    assert record["reports"][0] in terminal.scrollback
    assert terminal.scrollback.rstrip().endswith(f"Follow up with: rebut chat --from {record['id']}")
    assert b"\x1b]0;" not in terminal.output
    assert not re.search(rb"\x1b\[[\d;]*[34]8;[25];", terminal.output)


@pytest.mark.parametrize(
    ("home", "stop"), [(False, "ctrl+c"), (False, "SIGTERM"), (False, "hang up"), (True, "SIGHUP")]
)
def test_a_stop_leaves_a_sane_terminal_no_child_and_a_resumable_run(sandbox, home, stop):
    sandbox.agent("two", {**sandbox.hang, "child": True})
    sandbox.program = REBUT if stop == "hang up" else None  # Python's own end meets the closed terminal too
    with launch(sandbox, *([] if home else ["-s", "Adopt?"])) as terminal:
        if home:
            terminal.expect("Models argue")
            terminal.send("Adopt?\r")
        terminal.expect("thought")
        if stop == "ctrl+c":
            terminal.send("\x03\x03")
        elif stop == "hang up":
            terminal.hang_up()
        else:
            terminal.process.send_signal(getattr(signal, stop))
        assert terminal.wait() == 130
        assert stop == "hang up" or (terminal.sane and "Traceback" not in terminal.scrollback)
    call = sandbox.calls("two")[0]
    assert not alive(call["pid"]) and not alive(call["child"])
    record = sandbox.record()
    assert (record["status"], len(record["turns"])) == ("interrupted", 1)
    assert home or stop == "hang up" or f"rebut resume {record['id']}" in terminal.scrollback


IGNORING_HANG_UPS = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", *REBUT]


def at_rest(process):
    return psutil.Process(process.pid).cpu_percent(0.3) < 20


@pytest.mark.parametrize("home", [False, True])
def test_under_nohup_a_run_outlives_its_terminal_at_rest_and_then_the_program_ends(sandbox, home):
    sandbox.agent("two", sandbox.hang)
    sandbox.defaults(turns=1)
    sandbox.program = IGNORING_HANG_UPS
    with launch(sandbox, *([] if home else ["-s", "Adopt?"])) as terminal:
        if home:
            terminal.expect("Models argue")
            terminal.send("Adopt?\r")
        wait_until(lambda: sandbox.calls("two"))
        terminal.hang_up()
        wait_until(lambda: at_rest(terminal.process), 20)
        sandbox.release()
        assert terminal.wait() == 130  # as whenever the output is closed
    sandbox.program = None
    assert sandbox.record()["status"] == "complete"


def test_under_nohup_a_question_that_nobody_can_answer_ends_the_program(sandbox):
    sandbox.agent("one", price={"input": 0, "output": 5000})
    sandbox.program = IGNORING_HANG_UPS
    with launch(sandbox, "-s", "Adopt?") as terminal:
        terminal.expect("Go ahead?")
        terminal.hang_up()
        assert terminal.wait() == 130
    assert not sandbox.calls()


def test_keys_are_answered_while_four_agents_stream_without_a_pause(sandbox):
    flood = "import time\nwhile True: print('- A risk that nobody priced', flush=True); time.sleep(0.05)"
    for name in "wxyz":
        sandbox.configure(name, command=[sys.executable, "-S", "-c", flood])
    sandbox.defaults(mode="ask", ask_agents=list("wxyz"))
    with launch(sandbox) as terminal:
        terminal.expect("Models argue")
        terminal.send("Which queue?\r")
        terminal.expect("0:02")
        terminal.send("Ω")
        terminal.expect("Ω")
        terminal.send("\x03")
        terminal.expect("interrupted")


def test_a_failure_and_a_refusal_keep_their_exit_codes(sandbox):
    sandbox.agent("one", {"stderr": "no credit", "exit": 1}, price={"input": 0, "output": 5000})
    with launch(sandbox, "-s", "Adopt?") as terminal:
        terminal.expect("Go ahead?")
        terminal.send("n")
        assert terminal.wait() == 2 and "Stopped before any call" in terminal.scrollback
    with launch(sandbox, "-s", "Adopt?", "--yes") as terminal:
        assert terminal.wait() == 1 and "no credit" in terminal.scrollback
        assert "Follow up" not in terminal.scrollback
    assert len(sandbox.calls()) == 1


def test_no_screen_opens_for_a_usage_error_or_the_plain_interface(sandbox):
    with launch(sandbox, "-s", "Adopt?", "--files", "missing.md") as terminal:
        assert terminal.wait() == 2 and FULL_SCREEN not in terminal.output
    sandbox.defaults(interface="terminal", turns=1)
    with launch(sandbox, "-s", "Adopt?") as terminal:
        assert terminal.wait() == 0 and FULL_SCREEN not in terminal.output
        assert "Follow up with: rebut chat --from" in terminal.scrollback


def test_a_broken_config_closes_the_home_screen_with_its_error(sandbox):
    sandbox.write("rebut.toml", "broken [")
    with launch(sandbox) as terminal:
        assert terminal.wait() == 2 and terminal.sane and "not valid TOML" in terminal.scrollback


def test_a_crash_of_the_view_stops_the_run_and_prints_no_variable(sandbox):
    crashing = """
import os, rebut.cli, rebut.tui.live.card as card
async def write(self, text):
    held = os.environ["LAB_KEY"]
    raise ZeroDivisionError
card.Card.write = write
rebut.cli.main()
"""
    sandbox.agent("one", sandbox.hang)
    program = [sys.executable, str(sandbox.write("crashing.py", crashing)), "-s", "Adopt?"]
    with Terminal(program, sandbox.folder, {**os.environ, "LAB_KEY": "opensesame"}) as terminal:
        assert terminal.wait() == 1 and terminal.sane and "ZeroDivisionError" in terminal.scrollback
    assert b"opensesame" not in terminal.output
    assert sandbox.record()["status"] == "interrupted" and not alive(sandbox.calls()[0]["pid"])


def say(terminal, line, answer):
    seen = len(terminal.output)
    terminal.send(f"{line}\r")
    terminal.expect(answer, seen)


def test_a_command_in_the_live_view_of_one_run_reaches_no_seat(sandbox):
    sandbox.agent("one", sandbox.hang)
    with launch(sandbox, "-s", "Adopt?", "-t", "1") as terminal:
        terminal.expect("thought")
        say(terminal, "//tmp is full", "Sent.")
        say(terminal, "/quit", "has no commands")
        sandbox.release()
        assert terminal.wait() == 0
    assert [message["text"] for message in sandbox.record()["messages"]] == ["/tmp is full"]


def test_chat_opens_the_live_view_and_leaves_its_replies_in_the_scrollback(sandbox):
    sandbox.agent("one", "Firstword")
    sandbox.agent("two", "Secondword")
    sandbox.write("plan.md", "Move the queue in March.")
    with launch(sandbox, "chat", "Hello", "--agent", "two", "--files", "plan.md") as terminal:
        terminal.expect("complete")
        say(terminal, "/consult one", "complete")
        say(terminal, "/use one", "answers from now on")
        terminal.send("\x1b[27u")  # Esc, in the spelling that cannot be taken for Alt
        say(terminal, "And now?", "complete")
        terminal.send("/end\r")
        assert terminal.wait() == 0 and terminal.sane and FULL_SCREEN in terminal.output
    assert sandbox.speakers() == ["two", "one", "one"] and "in March" in sandbox.calls()[-1]["prompt"]
    assert all(words in terminal.scrollback for words in ("Firstword", "Secondword", ".chat.md"))

    with launch(sandbox, "chat", "--from", "last") as terminal:
        terminal.expect("And now?")
        sandbox.agent("one", {"stderr": "no credit", "exit": 1})
        say(terminal, "Why?", "failed")
        terminal.expect("ctrl+r tries again")  # the turn fails first, and Ctrl-D does not stop a run
        terminal.send("\x04")
        assert terminal.wait() == 1 and "no credit" in terminal.scrollback
    assert all(words in sandbox.calls()[-1]["prompt"] for words in ("Secondword", "in March", "Why?"))


def test_chat_keeps_the_line_prompt_and_its_usage_errors(sandbox):
    with launch(sandbox, "chat", "Hello", "--agent", "tow") as terminal:
        assert terminal.wait() == 2 and terminal.sane and "Did you mean 'two'" in terminal.scrollback
    with launch(sandbox, "chat", "--terminal") as terminal:
        terminal.send("/use two\nHello\n/consult one\n/end\n")
        assert terminal.wait() == 0 and FULL_SCREEN not in terminal.output
    assert sandbox.speakers() == ["two", "one"]


def test_new_takes_a_long_paste_whole_and_lets_a_line_be_edited(sandbox):
    subject = "First line\n" + "word " * 1200 + "hello"
    with launch(sandbox, "new", "--terminal") as terminal:
        terminal.expect("Mode [")
        terminal.send("\r")
        terminal.expect("Subject: ")
        terminal.send(f"\x1b[200~{subject[:-2]}o\x1b[201~\x1b[Dl\r")
        for question in ("Who debates", "Turns", "Files or", "Run it now"):
            terminal.expect(question)
            terminal.send("\r")
        assert terminal.wait() == 0
    assert sandbox.record()["subject"] == subject
