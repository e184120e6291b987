import asyncio
import re

import pytest

from rebut.core.types import Turn, Usage
from rebut.store.runs import Store
from rebut.tui.home_shell import ChatLaunch
from rebut.tui.live.card import Card
from rebut.tui.live.screen import RunScreen
from tests.support.sandbox import alive
from tests.support.screens import at_home
from tests.support.stress import FORGED, THESIS, seat_stress


async def test_eight_agents_stream_in_view_at_80_by_24_and_stop_resumably(sandbox):
    names = [f"voice{number}" for number in range(8)]
    for name in names:
        sandbox.agent(name, {**sandbox.hang, "say": "Filler words. " * 40 + f"\n\nEnd of {name}."}, "Done.")
    async with at_home(sandbox) as user:
        await user.enter("/ask")
        await user.enter("/agents " + " ".join(names))
        await user.enter("Which queue?")
        await user.sees(*(f"End of {name}." for name in names), *(f"{name}  Answer" for name in names))
        assert any("End of voice0." in line and "End of voice1." in line for line in user.lines)
        await user.pilot.resize_terminal(160, 40)
        await user.sees(*(f"End of {name}." for name in names))
        assert any("voice0  Answer" in line and "voice3  Answer" in line for line in user.lines)
        await user.enter("/help")
        await user.sees("Commands and keys")
        await user.pilot.press("escape")
        await user.sees("● running")
        await user.pilot.press("escape")
        await user.sees_the_end("interrupted", "not finished")
        assert not any(alive(call["pid"]) for call in sandbox.calls())
        await user.pilot.resize_terminal(60, 16)
        await user.sees("words. Filler words. Filler words. Filler words.")  # one column
        await user.pilot.press("ctrl+r")
        await user.sees_the_end("complete")
    assert len(sandbox.record()["turns"]) == 9


async def test_replies_stay_text_and_a_retry_voids_what_was_streamed(sandbox):
    reply = "[bold red]loud[/] [/nope] \x1b]0;title\x07 [safe](http://example.test/x) <b>tag</b> &#x202e;"
    sandbox.agent(
        "one", {"say": "Void words", "sleep": 0.3, "exit": 1}, {**sandbox.hang, "say": reply}, retries=1
    )
    sandbox.defaults(turns=1)
    async with at_home(sandbox, size=(140, 40)) as user:
        await user.enter("Is [/b] [@click=app.quit]fine[/]?")
        shown = reply.replace("\x1b", "␛").replace("\x07", "�")
        await user.sees("Is [/b] [@click=app.quit]fine[/]?", "Retrying with one", shown)
        assert "Void words" not in user.text  # a finished turn would replace them in any case
        sandbox.release()
        await user.sees_the_end("complete", shown)


async def test_a_look_up_is_shown_as_it_is_made_and_when_the_run_is_opened_again(sandbox):
    sandbox.write("depots.txt", "".join(f"Depot {n} holds {n * 7} crates.\n\n" for n in range(2000)))
    search = '{"tool": "search", "arguments": {"query": "Depot 1100"}}'
    sandbox.agent("one", search, {**sandbox.hang, "say": "Found it."}, context_tokens=16000)
    sandbox.defaults(turns=1)
    async with at_home(sandbox) as user:
        await user.enter("/files depots.txt")
        await user.enter("Which depot?")
        await user.sees("Depot 1100", "● running")
        sandbox.release()
        await user.sees_the_end("complete", "Found it.")
        await user.enter("/history")
        await user.sees("History", "Which depot?")
        await user.pilot.press("enter")
        await user.sees("Depot 1100", "Found it.")
        assert user.text.count("Depot 1100") == 1


async def test_a_bad_citation_shows_the_words_of_the_source(sandbox):
    sandbox.write("memo.txt", "Net sales rose 12% to $4.2 million in the year.")
    sandbox.agent("one", 'Sales grew [S1.1: "Net sales rose 21% to $4.2 million in the year"].')
    sandbox.defaults(turns=1)
    async with at_home(sandbox, size=(120, 40)) as user:
        await user.enter("/files memo.txt")
        await user.enter("Growing?")
        await user.sees_the_end("complete", "1 with a false quote")
        await user.pilot.press("ctrl+o")
        await user.sees("≠ altered", "The source says: “Net sales rose 12%")


async def test_the_ledger_fills_in_before_the_market_rules(sandbox):
    seat_stress(sandbox, arguments__1__evidence=[FORGED])
    market = sandbox.scripts / "market.json"
    market.write_text(
        market.read_text().replace('{"fill"', f'{{"wait_for": "{sandbox.hang["wait_for"]}", "fill"')
    )
    async with at_home(sandbox) as user:
        await user.enter("/files memo.txt")
        await user.enter(f"/stress {THESIS}")
        await user.sees("Confidence: conservative 40", "▽ Conceded", "running")
        assert re.search(r"A2 +✗ The depot network", user.text)
        assert "Dismissed" not in user.text and '{"' not in user.text
        sandbox.release()
        await user.pilot.resize_terminal(80, 60)
        await user.sees_the_end("complete", "Verdict", "Dismissed")


async def test_a_failed_run_is_found_in_history_resumed_and_followed_up(sandbox):
    sandbox.defaults(turns=2)
    sandbox.agent("two", {"stderr": "out of [credit]", "exit": 1}, "Two is back {n}.")
    async with at_home(sandbox, size=(100, 40)) as user:
        await user.enter("Adopt the queue?")
        await user.sees_the_end("● failed", "out of [credit]", "/resume OLD=NEW")
        assert user.text.count("out of [credit]") == 1
        await user.enter("/debate Another matter")
        await user.sees_the_end("● complete")
        await user.enter("/history queue")
        await user.sees("1 of 2 runs")
        await user.pilot.press("enter")
        await user.sees_the_end("● failed", "one says point 1.")
        await user.pilot.press("ctrl+r")
        await user.sees_the_end("● complete", "one says point 1.")
        await user.enter("What is the main risk?")
        await user.sees_the_end("What is the main risk?", "Two is back 6.", "● complete")
    assert all(words in sandbox.calls()[-1]["prompt"] for words in ("one says point 1.", "main risk"))


async def test_chat_changes_agent_and_takes_a_second_opinion(sandbox):
    async with at_home(sandbox, size=(80, 50)) as user:
        await user.enter("/chat Hello")
        await user.sees_the_end("one says point 1.")
        await user.enter("/consult two")
        await user.sees_the_end("two says point 1.")
        await user.enter("/use two")
        await user.enter("And now?")
        await user.sees_the_end("two says point 2.")
        assert user.text.count("one says point 1.") == 1
        await user.enter("/agents one")
        await user.sees("Set for the next run", "two says point 2.")
        await user.enter("/end")
        await user.sees("Mode      Chat")
    assert sandbox.speakers() == ["one", "two", "two"]


async def test_a_costly_run_waits_for_a_yes(sandbox):
    sandbox.agent("one", price={"input": 0, "output": 5000})
    sandbox.defaults(turns=1)
    async with at_home(sandbox) as user:
        await user.enter("Adopt?")
        for refusal in ("enter", "ctrl+c"):
            await user.sees("Go ahead?", "$4.00")
            await user.pilot.press(refusal)
            await user.sees_the_end("Models argue")
            assert sandbox.calls() == [] and user.typed == "Adopt?"
            await user.pilot.press("enter")
        await user.sees("Go ahead?")
        await user.pilot.press("y")
        await user.sees_the_end("complete")


async def test_a_vote_shows_its_count_live_and_in_history(sandbox):
    sandbox.agent("one", "ANSWER: 42")
    sandbox.agent("two", "ANSWER: 41", "ANSWER: 42")
    result = ("Answer: 42", "Seat B (two) changed from 41 to 42 in round 2.")
    async with at_home(sandbox) as user:
        await user.pilot.press(*"/vo", "tab", "enter")
        await user.enter("/agents one")
        await user.sees("Mode      Vote", "A vote needs from 2 to 8 agents")
        await user.enter("/agents one two one")
        await user.enter("Six times seven?")
        await user.sees_the_end("● complete", *result)
        await user.enter("/history 42")
        await user.sees("42 ← Six times seven?")
        await user.pilot.press("enter")
        await user.sees_the_end("● complete", *result)
    assert sorted(sandbox.speakers()) == ["one"] * 4 + ["two"] * 2


@pytest.mark.parametrize("mode", ["/debate", "/chat"])
async def test_a_stop_before_the_run_begins_goes_home_and_keeps_the_subject(sandbox, mode):
    async with at_home(sandbox) as user:
        await user.app.host.submit(f"{mode} Adopt it?")
        while not isinstance(user.app.screen, RunScreen):
            await asyncio.sleep(0)
        user.app.cancel()
        await user.sees_the_end("Models argue")
        assert user.typed == "Adopt it?" and sandbox.calls() == []


async def test_a_long_run_opens_at_its_end_and_can_be_left_while_it_is_drawn(sandbox):
    run = sandbox.events("-s", "Adopt?", "-t", "1", "--no-summary")[0]["run"]
    about = {"seat": "a", "agent": "one", "model": None, "seconds": 1, "usage": Usage()}
    turns = (Turn(key=f"turn.{n}", place=(n,), text=f"Point {n}.", **about) for n in range(2, 501))
    await Store(sandbox.home).journal(run).write(*turns)
    async with at_home(sandbox) as user:
        for moment in range(4):
            await user.app.host._runs.open(run)
            for _ in range(10 + moment * 3):
                await asyncio.sleep(0)
            await user.app.go_home()
        await user.app.host._runs.open(run)
        await user.sees("Point 500.", "● complete")
        await user.pilot.press("ctrl+home")
        await user.sees("The first 460 turns are left out", "Point 461.")


async def test_full_lanes_take_more_text_without_a_layout(sandbox):
    for name in ("one", "two"):
        sandbox.agent(name, {**sandbox.hang, "say": "- A risk\n" * 40 + f"- End of {name}"})
    async with at_home(sandbox) as user:
        await user.enter("/ask Which queue?")
        await user.sees("End of one", "End of two")
        await user.pilot.pause(0.3)
        layouts = []
        user.app.screen.screen_layout_refresh_signal.subscribe(user.app, layouts.append, immediate=True)
        await user.app.screen.query(Card).first().write("\n- Another\n- The last")
        await user.sees("The last")
        await user.pilot.pause(0.3)  # a layout would come after the paint
        assert layouts == []


async def test_a_resumed_chat_stays_the_same_conversation(sandbox):
    sandbox.agent("one", {"stderr": "no credit", "exit": 1}, "Back {n}.")
    async with at_home(sandbox, size=(80, 40), chat=ChatLaunch()) as user:
        await user.pilot.press("ctrl+r")
        await user.sees_the_end("This chat has not begun")
        await user.enter("Hello")
        await user.sees_the_end("● failed")
        await user.pilot.press("ctrl+r")
        await user.sees_the_end("Back 2.", "● complete", "▌ Hello")
        await user.enter("And now?")
        await user.sees_the_end("Back 3.")
        await user.app.host.submit("/end")
        assert user.app.return_code == 0
    assert [turn["text"] for turn in sandbox.record()["turns"]] == ["Back 2.", "Back 3."]


async def test_a_wide_subject_is_shown_whole_and_a_wait_is_not_asked_for_after_the_end(sandbox):
    sandbox.agent("one", sandbox.hang)
    async with at_home(sandbox, size=(80, 40)) as user:
        await user.enter("/debate " + "計画" * 22 + "終わり")
        await user.sees("Half a thought", "終わり")
        await user.enter("/turns 2")
        await user.sees("A run is still going")
        await user.pilot.press("escape")
        await user.sees_the_end("● interrupted")
        await user.pilot.pause()
        assert "still going" not in user.text and user.typed == "/turns 2"
