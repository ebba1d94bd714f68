"""The three protocols in which Copilot's API talks to a model, translated to and from the scripted model's terms."""

import json
import time
import uuid
from typing import NamedTuple

READ_TOKENS = 1000
WRITTEN_TOKENS = 50


# What the runtime asks


def _text_of(content):
    if isinstance(content, list):
        return " ".join(part.get("text", "") for part in content)
    return content or ""


def _recorded_call(name, arguments):
    return {"function": {"name": name, "arguments": json.dumps(arguments)}}


def _from_completions(request):
    for message in request["messages"]:
        calls = []
        for call in message.get("tool_calls") or ():
            if "custom" in call:
                calls.append(_recorded_call(call["custom"]["name"], {"input": call["custom"]["input"]}))
            else:
                calls.append(call)
        yield {**message, "tool_calls": calls}


def _from_responses(request):
    messages = [{"role": "system", "content": request.get("instructions") or ""}]
    for item in request["input"]:
        kind = item.get("type", "message")
        if kind.endswith("_output"):
            messages.append({"role": "tool", "content": _text_of(item["output"])})
        elif kind.endswith("_call"):
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": ""})
            arguments = {"input": item["input"]} if "input" in item else json.loads(item["arguments"])
            messages[-1].setdefault("tool_calls", []).append(_recorded_call(item["name"], arguments))
        elif kind == "message":
            messages.append({"role": item["role"], "content": _text_of(item["content"])})
    return messages


def _from_messages(request):
    yield {"role": "system", "content": _text_of(request.get("system"))}
    for message in request["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        results = [block for block in blocks if block["type"] == "tool_result"]
        for result in results:
            yield {"role": "tool", "content": _text_of(result.get("content"))}
        text = _text_of(message["content"])
        if text.strip() or not results:
            calls = [_recorded_call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
            yield {"role": message["role"], "content": text, "tool_calls": calls}


def offered_tools(request):
    """Return each tool's name, and whether its argument is one raw string."""
    tools = {}
    for tool in request.get("tools") or ():
        definition = tool.get("function") or tool.get("custom") or tool
        tools[definition.get("name")] = tool.get("type") == "custom"
    return tools


def as_chat(request, wire):
    """Return the request in the one form that the scripted model reads."""
    tools = [{"type": "function", "function": {"name": name}} for name in offered_tools(request)]
    return {"model": request["model"], "tools": tools, "messages": list(wire.read(request))}


# What the model answers


class SentCall(NamedTuple):
    id: str
    tool: str
    argument: str
    is_raw: bool


def _prefixed(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def _as_patch(call):
    given = call.arguments
    if call.tool == "create":
        body = f"*** Add File: {given['path']}\n{_prefixed('+', given['file_text'])}"
    else:
        hunk = _prefixed("-", given["old_str"]) + _prefixed("+", given["new_str"])
        body = f"*** Update File: {given['path']}\n@@\n{hunk}"
    return call._replace(tool="apply_patch", arguments={"input": f"*** Begin Patch\n{body}*** End Patch\n"})


def as_sent(call, offered):
    """Fit a scripted call to the model's tools: GPT has neither `create` nor `edit`, and writes patches."""
    if call.tool in ("create", "edit") and call.tool not in offered:
        call = _as_patch(call)
    is_raw = offered.get(call.tool, False)
    argument = call.arguments["input"] if is_raw else json.dumps(call.arguments)
    return SentCall(f"call_{uuid.uuid4().hex[:20]}", call.tool, argument, is_raw)


def _head(model):
    return {"id": uuid.uuid4().hex, "model": model, "created": int(time.time())}


def _named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _to_completions(model, text, calls, cost):
    sent = []
    for index, call in enumerate(calls):
        if call.is_raw:
            content = {"type": "custom", "custom": {"name": call.tool, "input": call.argument}}
        else:
            content = {"type": "function", "function": {"name": call.tool, "arguments": call.argument}}
        sent.append({"index": index, "id": call.id, **content})
    delta = {"role": "assistant", "content": text, "tool_calls": sent}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": READ_TOKENS, "completion_tokens": WRITTEN_TOKENS}
    chunk = {**_head(model), **cost, "usage": usage, "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _to_responses(model, text, calls, cost):
    head = _head(model)
    items = []
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{head['id']}", "role": "assistant", "content": content})
    for call in calls:
        if call.is_raw:
            content = {"type": "custom_tool_call", "input": call.argument}
        else:
            content = {"type": "function_call", "arguments": call.argument}
        items.append({"id": f"item_{call.id}", "call_id": call.id, "name": call.tool, **content})
    events = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            place = {"output_index": index, "content_index": 0, "item_id": item["id"]}
            events.append({"type": "response.output_text.delta", **place, "delta": text})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    usage = {"input_tokens": READ_TOKENS, "output_tokens": WRITTEN_TOKENS, "total_tokens": READ_TOKENS + WRITTEN_TOKENS}
    whole = {**head, **cost, "object": "response", "status": "completed", "output": items, "usage": usage}
    return _named_events([*events, {"type": "response.completed", "response": whole, **cost}])


def _to_messages(model, text, calls, cost):
    blocks = []
    if text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": text}))
    for call in calls:
        opening = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        blocks.append((opening, {"type": "input_json_delta", "partial_json": call.argument}))
    usage = {"input_tokens": READ_TOKENS, "output_tokens": WRITTEN_TOKENS}
    message = {**_head(model), "type": "message", "role": "assistant", "usage": usage, "content": []}
    events = [{"type": "message_start", "message": message}]
    for index, (opening, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    events.append({"type": "message_delta", "delta": stop, "usage": usage, **cost})
    return _named_events([*events, {"type": "message_stop"}])


class Wire(NamedTuple):
    read: object
    write: object


WIRES = {
    "/chat/completions": Wire(_from_completions, _to_completions),
    "/responses": Wire(_from_responses, _to_responses),
    "/v1/messages": Wire(_from_messages, _to_messages),
}
