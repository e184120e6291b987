import tomllib

from hypothesis import given
from hypothesis import strategies as st
from textual import events

from rebut.tui.arguments import split
from rebut.tui.live.round import Round
from tests.support.screens import at_home
from tests.support.stress import seat_stress


async def test_the_choices_on_the_home_screen_are_those_of_the_run(sandbox):
    sandbox.agent("three")
    sandbox.write("my notes/[b]plan.md", "Move the queue in March.")
    async with at_home(sandbox) as user:
        await user.sees("Debate", "one vs two")
        await user.enter("/agents three one")
        await user.enter('/roles critic "the CFO\'s eye"')
        await user.enter("/summary two")
        await user.enter("/files my")
        await user.sees("There is no file or folder 'my'")
        await user.pilot.press("tab", "tab", "enter")
        await user.sees("three vs one", "A: critic · B: the CFO's eye", "my notes/[b]plan.md")
        await user.enter("Adopt it?")
        await user.sees_the_end("complete", "Report:")
    assert sandbox.speakers() == ["three", "one", "three", "one", "two"]
    assert all(words in sandbox.calls()[1]["prompt"] for words in ("Move the queue", "the CFO's eye"))


async def test_a_run_is_continued_and_rechecked_from_the_screen(sandbox):
    sandbox.run(*seat_stress(sandbox))
    sandbox.write("new q.txt", "The margin fell.")
    async with at_home(sandbox) as user:
        await user.enter('/recheck "new q.txt"')
        await user.sees_the_end("complete", "Killer risks: 1 unknown")
        await user.enter("/continue")
        await user.sees("is of the protocol")
        await user.pilot.press("ctrl+u")
        await user.enter("/debate Adopt it?")
        await user.sees_the_end("complete", "two says point 2")
        await user.enter("Why?")  # a follow-up is a chat, and the debate stays the run to continue
        await user.sees_the_end("complete", "two says point 4")
        await user.enter("/continue It's leased -- ask them --turns 1")
        await user.sees("one says point 3")
        await user.sees_the_end("complete", "It's leased -- ask them")
        assert [len(each.cards) for each in user.app.screen.query(Round)] == [1] * 6  # none side by side
    assert sandbox.speakers()[-2:] == ["one", "two"] and len(sandbox.record()["turns"]) == 6


async def test_a_wrong_command_or_agent_is_explained_and_reaches_no_model(sandbox):
    async with at_home(sandbox) as user:
        for typed, answer in {
            " /histroy": "Did you mean '/history'?",
            "/etc/hosts is wrong\nwhy?": "type two",
            "/agents one tow": "Did you mean 'two'?",
            "/agents one two one": "Debate seats 2, not 3",
            "/consult two": "no conversation yet",
            "/config turns 99": "cannot have 99 turns",
            "/config max_cost lots": "should be a valid number",
            "/config bull one tow": "Did you mean 'two'?",
            "/turns 21": "cannot have 21 turns",
            "/turns four": "should be a valid integer",
            "/max-cost -1": "greater than or equal to 0",
            "/no-early-stop please": "'no_early_stop' cannot be 'please'",
            "--tickr ACME": "Did you mean '/ticker'?",
            "/ticker ACME": "does not apply to debate. Switch with /stress.",
            "/agent one": "or choose who speaks",
        }.items():
            await user.enter(typed)
            await user.sees(answer, "Options   none")
            assert user.typed == typed.strip()
    assert sandbox.calls() == []


async def test_completion_by_tab_and_by_arrows(sandbox):
    async with at_home(sandbox) as user:
        await user.pilot.press(*"/ag", "tab", "t", "tab")
        assert user.typed == "/agents two "
        await user.enter("/roles")
        await user.sees("implementer", "reviewer")
        await user.pilot.press("down", "down", "enter")
        assert user.typed == "/roles reviewer "


async def test_a_paste_is_one_subject_and_waits_for_enter(sandbox):
    sandbox.defaults(turns=1)
    async with at_home(sandbox) as user:
        user.app.post_message(events.Paste("First line\r/quit\r\n\x1b[2JLast line\n"))
        await user.sees("␛[2JLast line")
        assert sandbox.calls() == []
        await user.pilot.press("enter")
        await user.sees_the_end("complete")
    assert sandbox.record()["subject"] == "First line\n/quit\n␛[2JLast line"


async def test_config_changes_the_file_whose_value_counts(sandbox):
    local = sandbox.write("rebut.toml", "# Ours\n[defaults]\nturns = 2\n")
    async with at_home(sandbox) as user:
        await user.enter("/config turns 6")
        await user.enter("/config")
        await user.pilot.press("down", *"one", "enter")
        await user.sees("Saved agent_b")
        await user.pilot.press("escape")
        await user.sees("one vs one")
    assert local.read_text() == "# Ours\n[defaults]\nturns = 6\n"
    assert tomllib.loads((sandbox.home / "config.toml").read_text())["defaults"]["agent_b"] == "one"


async def test_a_seat_that_cannot_speak_keeps_the_subject(sandbox):
    sandbox.configure("two", command=["no-such-program"])
    async with at_home(sandbox) as user:
        await user.enter("Adopt it?")
        await user.sees("Agent 'two' cannot speak")
        assert user.typed == "Adopt it?"


@given(st.lists(st.text("ab'é/\\ ", min_size=1)))
def test_quoted_words_come_back_whole(words):
    words = [word for word in words if "\\ " not in word]
    assert split(" ".join(f'"{word}"' for word in words)) == words
