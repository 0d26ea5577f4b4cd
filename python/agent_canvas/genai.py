"""A span's keywords as the attributes of OpenTelemetry's GenAI conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Iterator, Mapping, Sequence

from .shapes import Payload

if TYPE_CHECKING:
    from typing_extensions import TypedDict

    class Facts(TypedDict, total=False):
        model: str | None
        provider: str | None
        system: Any
        messages: Any
        reply: Any
        thinking: str | None
        tools: Sequence[Any] | None
        images: str | Sequence[str] | None
        input_tokens: int | None
        output_tokens: int | None
        cached_tokens: int | None
        reasoning_tokens: int | None
        round: int | None
        max_rounds: int | None
        context: Mapping[str, int] | None
        context_limit: int | None
        tool: str | None
        arguments: Any
        result: Any
        agent: str | None
        conversation: str | None
        query: str | None
        memories: Any
        attributes: Mapping[str, Any] | None


OPERATION = "gen_ai.operation.name"
FIRST_TOKEN = "gen_ai.response.time_to_first_chunk"
# The first of these keywords that a span is given says what it is.
OPERATIONS = {
    "tool": "execute_tool",
    "query": "retrieval",
    "memories": "retrieval",
    "model": "chat",
    "messages": "chat",
    "agent": "invoke_agent",
}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _image(url: str) -> Payload:
    head, is_inline, content = url.partition(";base64,")
    if is_inline and head.startswith("data:"):
        return {"type": "blob", "modality": "image", "mime_type": head[len("data:") :], "content": content}
    return {"type": "uri", "modality": "image", "uri": url}


def _part(part: Any) -> Any:
    """From a part of OpenAI's or Anthropic's."""
    if not isinstance(part, dict) or "type" not in part:
        return {"type": "text", "content": str(part)}
    kind, source = part["type"], part.get("image_url") or part.get("source")
    if "text" in part or "thinking" in part:
        return {"type": "text" if "text" in part else "reasoning", "content": part.get("text", part.get("thinking"))}
    if kind == "tool_use":
        return {"type": "tool_call", "id": part.get("id"), "name": part.get("name"), "arguments": part.get("input")}
    if kind == "function" and isinstance(part.get("function"), dict):
        return {**part["function"], "type": "tool_call", "id": part.get("id")}
    if kind == "tool_result":
        return {"type": "tool_call_response", "id": part.get("tool_use_id"), "response": part.get("content")}
    if isinstance(source, dict) and kind in ("image", "image_url"):
        return _image(str(source.get("url") or f"data:{source.get('media_type')};base64,{source.get('data')}"))
    return _image(source) if isinstance(source, str) and kind == "input_image" else part


def _messages(value: Any, role: str) -> list[Payload]:
    def convert(message: Any) -> Payload:
        if not isinstance(message, dict) or "role" not in message:
            return {"role": role, "parts": [_part(message)]}
        if "tool_call_id" in message:
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message.get("content")}
            return {"role": message["role"], "parts": [_part(result)]}
        parts = _listed(message.get("content")) + _listed(message.get("tool_calls"))
        return message if "parts" in message else {"role": message["role"], "parts": list(map(_part, parts))}

    return list(map(convert, _listed(value)))


def _tools(value: Any) -> list[Any]:
    def convert(tool: Any) -> Payload:
        described = tool.get("function", tool) if isinstance(tool, dict) else tool
        return {"type": "function", **(described if isinstance(described, dict) else {"name": described})}

    return list(map(convert, _listed(value)))


def _memories(value: Any) -> list[Any]:
    def convert(index: int, memory: Any) -> Payload:
        if isinstance(memory, list) and len(memory) == 2:
            memory = {"content": memory[0], "score": memory[1]}
        return {"id": str(index + 1), **(memory if isinstance(memory, dict) else {"content": memory})}

    return [convert(index, memory) for index, memory in enumerate(_listed(value))]


RENAMED = {
    "model": "gen_ai.request.model",
    "provider": "gen_ai.provider.name",
    "thinking": "agent_canvas.thinking",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
    "round": "agent_canvas.round",
    "max_rounds": "agent_canvas.max_rounds",
    "context_limit": "agent_canvas.context_limit",
    "tool": "gen_ai.tool.name",
    "arguments": "gen_ai.tool.call.arguments",
    "result": "gen_ai.tool.call.result",
    "agent": "gen_ai.agent.name",
    "conversation": "gen_ai.conversation.id",
    "query": "gen_ai.retrieval.query.text",
}
RESHAPED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "system": ("gen_ai.system_instructions", lambda value: list(map(_part, _listed(value)))),
    "messages": ("gen_ai.input.messages", lambda value: _messages(value, "user")),
    "reply": ("gen_ai.output.messages", lambda value: _messages(value, "assistant")),
    "tools": ("gen_ai.tool.definitions", _tools),
    "images": ("agent_canvas.images", _listed),
    "memories": ("gen_ai.retrieval.documents", _memories),
}
PREFIXES = {"context": "agent_canvas.context.", "attributes": ""}


def attributes(keyword: str, value: Any) -> Iterator[tuple[str, Any]]:
    """`value` is plain already. A keyword of the user's own is an attribute of that name."""
    if keyword in PREFIXES and isinstance(value, dict):
        yield from ((PREFIXES[keyword] + name, item) for name, item in value.items())
    elif keyword in RESHAPED:
        name, reshape = RESHAPED[keyword]
        yield name, reshape(value)
    else:
        yield RENAMED.get(keyword, keyword), value
