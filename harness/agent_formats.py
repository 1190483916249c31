"""The server's side of a conversation with a real agent CLI: the three wire formats with tools, and Responses."""

import json
import re

from harness import wire_formats

_WIRES = {
    r"/v1/messages(\?.*)?": "anthropic",
    r"/v1/chat/completions": "openai",
    r"/v1/responses": "responses",
    r"/v1beta/models/(?P<model>[^/]+):(streamG|g)enerateContent.*": "gemini",
}


def route(path):
    """The wire format that a path belongs to, and the model if the path names it."""
    for pattern, wire in _WIRES.items():
        if found := re.fullmatch(pattern, path):
            return wire, found.groupdict().get("model")
    return None, None


def all_text(value):
    """Every string in a request, or in a part of one."""
    if isinstance(value, dict | list):
        return "\n".join(map(all_text, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def tool_results(value):
    """What each tool call of the conversation so far gave, in order."""
    if isinstance(value, list):
        return [result for inner in value for result in tool_results(inner)]
    if not isinstance(value, dict):
        return []
    kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
    if value.get("type") in kinds or value.get("role") == "tool" or "functionResponse" in value:
        return [all_text(value)]
    return tool_results(list(value.values()))


def events(call, reply):
    if call.wire == "responses":
        return _responses(call, reply)
    stream = wire_formats.events(call, reply)
    if call.wire == "gemini":
        stream[-1][1]["usageMetadata"]["totalTokenCount"] = reply.prompt_tokens + reply.completion_tokens
    if reply.tool is None:
        return stream
    identifier, (name, arguments) = _call_id(call), reply.tool
    if call.wire == "gemini":
        stream[-1][1]["candidates"][0]["content"]["parts"] = [{"functionCall": {"name": name, "args": arguments}}]
    elif call.wire == "openai":
        function = {"name": name, "arguments": json.dumps(arguments)}
        calls = [{"index": 0, "id": identifier, "type": "function", "function": function}]
        ending = [data for _, data in stream[:-1] if data["choices"]][-1]
        ending["choices"][0] |= {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
    else:
        block = {"type": "tool_use", "id": identifier, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stream[0][1]["message"]["id"] = f"msg_{identifier}"
        stream[-2][1]["delta"]["stop_reason"] = "tool_use"
        stream[-2:-2] = [
            _event("content_block_start", index=2, content_block=block),
            _event("content_block_delta", index=2, delta=delta),
            _event("content_block_stop", index=2),
        ]
    return stream


def _responses(call, reply):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    if reply.tool:
        name, arguments = reply.tool
        namespace, _, name = name.rpartition(".")  # Codex puts each MCP server's tools in one
        item = {"call_id": _call_id(call), "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(arguments, str):
            item |= {"type": "custom_tool_call", "input": arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(arguments)}
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.completion_tokens}
    usage["total_tokens"] = sum(usage.values())
    return [
        _event("response.created", response={"id": "resp_1"}),
        _event("response.output_item.done", item=item),
        _event("response.completed", response={"id": "resp_1", "usage": usage}),
    ]


def _event(name, **fields):
    return name, {"type": name, **fields}


def _call_id(call):
    return f"call_{len(tool_results(call.body))}"
