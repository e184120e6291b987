"""The user talks with one agent, and may ask another for a second opinion.

Each message is added to the plan, and the run is then taken up again, so nothing waits while the user types.
"""

from collections.abc import Mapping

from rebut.config.roster import Roster
from rebut.config.schema import Name
from rebut.core import verdict
from rebut.core.option import like
from rebut.core.prompt import Material
from rebut.core.types import Plan, Seat, Turn
from rebut.core.value import Value
from rebut.protocols.base import Casting
from rebut.protocols.options import Agents, Lettered, Shared, Subject
from rebut.turns.brief import with_findings
from rebut.turns.options import Size
from rebut.turns.roles import role_text
from rebut.turns.table import Table
from rebut.turns.templates import Templates

PROMPTS = Templates(__name__)
_SIZE = Size(hears=6)  # a longer chat is shortened to fit


class Message(Value):
    text: str
    seat: str
    consulting: bool = False


class Options(Shared):
    subject: Subject = like(Shared, "subject", help="The first message")
    agent: Name | None = Agents("Who answers")
    model_a: str | None = like(Lettered, "model_a")
    role_a: str | None = like(Lettered, "role_a")


async def cast(options: Options, roster: Roster) -> Casting:
    (name,) = await roster.fill(options.agent or roster.config.defaults.agent_a)
    return Casting([roster.seat(name, name, model=options.model_a, role=options.role_a)])


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(conversation=True)
    reply: str | None = None

    def sections(self) -> tuple[()]:
        return ()  # the transcript says it all


async def run(table: Table, options: Options) -> Verdict:
    plan, sent = table.plan, messages(table.plan)
    await table.show_passages([sent[-1].text, plan.subject])  # the earlier ones have their replies
    heard = table.background
    for number, message in enumerate(sent, 1):
        seat = table.seats[message.seat]
        heard.append(Material("message", f"message {number}, from the user", message.text))
        task = PROMPTS.task(
            "reply", role=role_text(seat), consulting=message.consulting, follows=bool(plan.background)
        )
        turn = await table.conclude(f"reply.{number}", seat, task, heard, asked=message.text, size=_SIZE)
        heard += with_findings("reply", f"reply {number}, by {turn.agent}", turn)
    return Verdict(reply=turn.text)


def messages(plan: Plan) -> list[Message]:
    first = {"text": plan.subject, "seat": next(iter(plan.seats))}
    return [Message.model_validate(message) for message in plan.setup.get("messages", [first])]


def with_message(plan: Plan, said: Mapping[str, Turn], seat: Seat, text: str, *, consulting: bool) -> Plan:
    """It takes the place of a message that got no reply."""
    kept = [*messages(plan)[: len(said)], Message(text=text, seat=seat.name, consulting=consulting)]
    setup = plan.setup | {"messages": [message.model_dump() for message in kept]}
    return plan.but(subject=kept[0].text, seats=plan.seats | {seat.name: seat}, setup=setup)
