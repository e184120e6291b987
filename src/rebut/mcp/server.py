"""The tools, the reports and the prompt, in the terms of the SDK."""

import logging
from functools import cached_property
from itertools import count
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from rebut import __version__
from rebut.core.printed import encodable, encodable_json, one_line
from rebut.core.validation import parse
from rebut.core.value import Value
from rebut.mcp.answers import RUNS_URI, VIEWS, RunAnswer
from rebut.mcp.schemas import input_schema
from rebut.mcp.tools import Tools
from rebut.reports.formats import render
from rebut.system.errors import RebutError, UsageError, suggest

Context = ServerRequestContext[Any]
_PROMPT = "stress_test"
_LINKS_SINCE = "2025-06-18"  # a client of an older protocol refuses a result that has one
# Claude Code gives its model the structured content in place of the text, and above 50 KB only the first 2 KB.
_WHOLE_ANSWERS = {"anthropic/maxResultSizeChars": 200_000}


def build_server(tools: Tools) -> Server[Any]:
    handlers = _Handlers(tools)
    return Server(
        "rebut",
        version=__version__,
        instructions=encodable(_instructions(tools)),
        get_tool_input_schema=handlers.schemas.get,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )


def _instructions(tools: Tools) -> str:
    return (
        "rebut puts a decision before several AI models, and code checks their evidence. "
        "The agents see only the subject and the documents that you pass, not this conversation. "
        f"Leave the agents out to take the user's defaults, or choose from: {', '.join(tools.service.roster.names)}. "
        f"Paths must be under: {', '.join(map(str, tools.limits.roots)) or 'no folder; use `documents`'}. "
        f"A run may cost up to ${tools.limits.max_cost:g}."
    )


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=encodable(text))


def _structured(answer: Value) -> Any:
    """The shortest fields come first, so a host that cuts the end loses the transcript and not the verdict."""
    fields = sorted(answer.model_dump(mode="json").items(), key=lambda field: len(str(field[1])))
    return encodable_json(dict(fields))


def _link(uri: str) -> types.ResourceLink:
    view = uri.rpartition("/")[2]
    return types.ResourceLink(type="resource_link", uri=uri, name=view, mime_type=VIEWS[view])


class _Handlers:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self.schemas = {name: input_schema(tool.arguments) for name, tool in tools.named.items()}

    @cached_property
    def _listed(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                title=tool.title,
                description=tool.description,
                input_schema=self.schemas[name],
                output_schema=tool.answer.model_json_schema(),
                _meta=_WHOLE_ANSWERS,
                annotations=types.ToolAnnotations(
                    read_only_hint=False, destructive_hint=False, open_world_hint=tool.calls_models
                ),
            )
            for name, tool in self._tools.named.items()
        ]

    async def list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listed)

    async def call_tool(self, context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        steps = count(1)
        try:
            if not (tool := self._tools.named.get(call.name)):
                raise UsageError(f"Unknown tool {call.name!r:.80}.", suggest(call.name, self._tools.named))
            # Models often write null for an argument that they do not mean to set.
            given = {key: value for key, value in (call.arguments or {}).items() if value is not None}
            answer = await tool.call(
                parse(tool.arguments, given),
                lambda line: context.session.report_progress(next(steps), None, line),
            )
        except RebutError as error:
            return types.CallToolResult(content=[_text(str(error))], is_error=True)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", call.name)
            cause = f"rebut itself failed ({type(error).__name__}). The server's stderr has the details."
            return types.CallToolResult(content=[_text(cause)], is_error=True)
        links = answer.links if context.protocol_version >= _LINKS_SINCE else []
        return types.CallToolResult(
            content=[_text(answer.text), *map(_link, links)],
            structured_content=_structured(answer),
            is_error=tool.calls_models and isinstance(answer, RunAnswer) and answer.status == "failed",
        )

    async def list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(
                uri=f"{RUNS_URI}{run.id}/report.md",
                name=run.id,
                title=one_line(run.plan.subject, 100),
                description=f"{run.plan.protocol}, {run.status}, {run.created}",
                mime_type="text/markdown",
            )
            for run in await self._tools.runs.recent()
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_templates(self, _: Context, __: object) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(uri_template=f"{RUNS_URI}{{run}}/{view}", name=view, mime_type=kind)
            for view, kind in VIEWS.items()
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, _: Context, read: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        reference, __, view = read.uri.removeprefix(RUNS_URI).partition("/")
        try:
            if not read.uri.startswith(RUNS_URI) or view not in VIEWS:
                raise UsageError(
                    f"There is no resource {read.uri!r:.200}.",
                    f"Read {RUNS_URI}RUN/ and one of: {', '.join(VIEWS)}.",
                )
            record = await self._tools.runs.load(reference)
        except RebutError as error:
            raise MCPError(types.INVALID_PARAMS, encodable(str(error))) from None
        text = encodable(render(record, view.rpartition(".")[2]))
        contents = types.TextResourceContents(uri=read.uri, mime_type=VIEWS[view], text=text)
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, _: Context, __: object) -> types.ListPromptsResult:
        prompt = types.Prompt(
            name=_PROMPT,
            title="Stress-test a thesis",
            description="Put a thesis before a bull, a bear and the market, and report what survives.",
            arguments=[
                types.PromptArgument(name="subject", description="The thesis.", required=True),
                types.PromptArgument(name="files", description="The documents to argue from."),
            ],
        )
        return types.ListPromptsResult(prompts=[prompt])

    async def get_prompt(self, _: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        given, prefix = asked.arguments or {}, self._tools.prefix
        if asked.name != _PROMPT:
            raise MCPError(
                types.INVALID_PARAMS, f"Unknown prompt {asked.name!r:.80}. There is one: {_PROMPT}."
            )
        if not (subject := (given.get("subject") or given.get("thesis") or "").strip()):
            raise MCPError(types.INVALID_PARAMS, "'subject' is missing. Give the thesis to test.")
        text = (
            f"Stress-test this thesis with the {prefix}debate_thesis tool:\n\n{subject}\n\n"
            f"Pass {given.get('files') or 'the documents that bear on it'} as `files`, or as `documents` if you "
            f'hold only their text. While the status is "running", call {prefix}get_run. Then tell me the '
            "surviving thesis, the recommendation, each killer risk with its threshold, the confidence score, "
            "any evidence that failed its check, and where the report is."
        )
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=_text(text))])
