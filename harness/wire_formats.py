"""The server's side of the three wire formats. The vendors' own SDKs check these in the tests."""

CHUNK = 64


def read_prompt(wire, body):
    """The system text, the user text and the schema that a request carries."""
    if wire == "anthropic":
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        return body["system"], body["messages"][-1]["content"], schema
    if wire == "gemini":
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        return body["systemInstruction"]["parts"][0]["text"], body["contents"][-1]["parts"][0]["text"], schema
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    return body["messages"][0]["content"], body["messages"][-1]["content"], schema


def error_body(wire, status, message, code=None):
    if wire == "anthropic":
        kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        details = {"details": {"error_code": code}} if code else {}
        return {"type": "error", "error": {"type": kinds.get(status, "api_error"), "message": message} | details}
    if wire == "gemini":
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
        quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": code}]}
        error = {"code": status, "message": message, "status": names.get(status, "INTERNAL")}
        return {"error": error | {"details": [quota] if code else []}}
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def events(call, reply):
    """(event name, data) pairs. A stream that is cut or fails stops after the text."""
    pieces = [reply.text[at : at + CHUNK] for at in range(0, len(reply.text), CHUNK)]
    opening, closing = {"anthropic": _anthropic, "openai": _openai, "gemini": _gemini}[call.wire](call, reply, pieces)
    if reply.ending == "error":
        return [*opening, ("error" if call.wire == "anthropic" else None, error_body(call.wire, 500, "Overloaded"))]
    return opening if reply.ending in ("cut", "drop") else opening + closing


def whole_openai(call, reply):
    message = {"role": "assistant", "content": reply.text}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if reply.ending == "done" else "length"}
    return _openai_head(call, "chat.completion") | {"choices": [choice], "usage": _openai_usage(reply)}


def _anthropic(call, reply, pieces):
    def event(name, **fields):
        return name, {"type": name, **fields}

    usage = {
        "input_tokens": reply.prompt_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": [],
        "usage": usage,
    }
    opening = [
        event("message_start", message=message | {"stop_reason": None, "stop_sequence": None}),
        event("content_block_start", index=0, content_block={"type": "thinking", "thinking": "", "signature": ""}),
        event("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": "Let me see."}),
        event("content_block_stop", index=0),
        event("ping"),
        event("content_block_start", index=1, content_block={"type": "text", "text": ""}),
        *(event("content_block_delta", index=1, delta={"type": "text_delta", "text": piece}) for piece in pieces),
    ]
    reason = {"done": "end_turn", "truncated": "max_tokens"}.get(reply.ending, reply.ending)
    delta = {"stop_reason": reason, "stop_sequence": None}
    closing = [
        event("content_block_stop", index=1),
        event("message_delta", delta=delta, usage={"output_tokens": reply.completion_tokens, "input_tokens": None}),
        event("message_stop"),
    ]
    return opening, closing


def _openai_head(call, kind):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": call.model}


def _openai_usage(reply):
    return {
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
        "total_tokens": reply.prompt_tokens + reply.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    } | reply.extra_usage


def _openai(call, reply, pieces):
    head = _openai_head(call, "chat.completion.chunk")

    def chunk(delta, finish=None, **more):
        return None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} | more

    opening = [chunk({"role": "assistant", "content": ""}), *(chunk({"content": piece}) for piece in pieces)]
    reason = {"done": "stop", "truncated": "length", "refusal": "stop"}.get(reply.ending, reply.ending)
    closing = [chunk({"refusal": "I can't help with that."})] if reply.ending == "refusal" else []
    if call.body.get("stream_options", {}).get("include_usage"):
        closing += [chunk({}, reason), (None, head | {"choices": [], "usage": _openai_usage(reply)})]
    elif call.vendor == "groq":
        closing.append(chunk({}, reason, x_groq={"usage": _openai_usage(reply)}))
    else:
        closing.append(chunk({}, reason, usage=_openai_usage(reply)))
    return opening, [*closing, (None, "[DONE]")]


def _gemini(call, reply, pieces):
    def chunk(part, usage, **more):
        candidate = {"content": {"role": "model", "parts": [part]}, "index": 0, **more}
        return None, {"candidates": [candidate], "usageMetadata": usage, "modelVersion": call.model}

    so_far = {"promptTokenCount": reply.prompt_tokens}
    opening = [chunk({"text": "Let me see.", "thought": True}, so_far), *(chunk({"text": p}, so_far) for p in pieces)]
    thoughts = reply.completion_tokens // 2
    usage = so_far | {
        "candidatesTokenCount": reply.completion_tokens - thoughts,
        "thoughtsTokenCount": thoughts,
        "cachedContentTokenCount": reply.cached_tokens,
    }
    reason = {"done": "STOP", "truncated": "MAX_TOKENS", "refusal": "SAFETY"}.get(reply.ending, reply.ending)
    return opening, [chunk({"text": ""}, usage, finishReason=reason)]
