"""The program behind every stand-in. `stand_ins.py` copies it and appends a call to `main`.

Its output is model-written: after what the real claude, codex, opencode and gemini printed, and after the
documentation of the others.
"""

import json
import os
import re
import signal
import socket
import sys
import time

PROMPT_TOKENS, COMPLETION_TOKENS = 1000, 200


def main(plan):
    args = sys.argv[1:]
    status = probe(plan, args)
    named = re.search(r"/\S+/prompt\.md", " ".join(args))
    prompt = sys.stdin.buffer.read().decode()
    if named:
        with open(named[0], encoding="utf-8") as file:  # noqa: PTH123 - importing pathlib would double its start-up
            prompt = file.read()
    started = {"args": args, "env": dict(os.environ), "cwd": os.getcwd(), "files": sorted(os.listdir())}  # noqa: PTH109, PTH208
    if plan.get("hang") and not status:
        signal.signal(signal.SIGTERM, signal.SIG_IGN if plan["hang"] == "stubbornly" else signal.SIG_DFL)
        if os.fork() == 0:
            time.sleep(600)
    with open(plan["log"], "a") as log:  # noqa: PTH123
        log.write(json.dumps(started | {"prompt": prompt, "pid": os.getpid(), "is_probe": bool(status)}) + "\n")
    if status:
        print(status[0])
        sys.exit(status[1])
    if plan.get("hang"):
        time.sleep(600)
    if plan.keys() & {"stdout", "stderr", "exit_code"}:
        sys.stdout.write(plan.get("stdout", ""))
        sys.stderr.write(plan.get("stderr", ""))
        sys.exit(plan.get("exit_code", 0))
    model = args[args.index("--model") + 1] if "--model" in args else f"{plan['slug']}-default"
    # CodeRabbit gets no prompt, and the server knows a review by this word.
    code, text = ask(plan, model, prompt or '"able_to_review"')
    text = text.replace("<cwd>", started["cwd"])
    sys.stdout.write(transcript(plan["slug"], text, model) if code == 200 else failure(plan["slug"], text, code))
    sys.exit(code != 200)


def probe(plan, args):
    """What it prints and its exit code, if these arguments only ask about the program."""
    logged_in = plan["logged_in"]
    match args:
        case ["--version"]:
            return "1.2.3", 0
        case ["auth", "status", *_]:
            method = "claude.ai" if logged_in else "none"
            return json.dumps({"loggedIn": logged_in, "authMethod": method, "authenticated": logged_in}), not logged_in
        case ["login", "status"] | ["status"]:
            return "Logged in using ChatGPT" if logged_in else "Not logged in", not logged_in
        case ["debug", "config", *_]:
            return json.dumps(plan.get("config") or {"agent": {}} | ({"model": "acme/one"} if logged_in else {})), 0
        case ["review", "--help"]:
            return plan.get("help", "--agent --uncommitted"), 0
    return None


def ask(plan, model, prompt):
    body = json.dumps({"model": model, "messages": [{"content": prompt}, {"content": prompt}]}).encode()
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", plan["port"]))
        head = f"POST /{plan['slug']}/v1/chat/completions HTTP/1.0\r\ncontent-length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)
        head, _, content = connection.makefile("rb").read().partition(b"\r\n\r\n")
    code, reply = int(head.split()[1]), json.loads(content)
    return code, reply["choices"][0]["message"]["content"] if code == 200 else reply["error"]["message"]


def transcript(slug, text, model):
    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": COMPLETION_TOKENS}
    result = {"type": "result", "subtype": "success", "is_error": False, "result": text}
    match slug:
        case "claude":
            return lines(
                {"type": "system", "subtype": "init", "model": model},
                {"type": "assistant", "message": {"model": model, "content": [{"type": "text", "text": text}]}},
                result | {"stop_reason": "end_turn", "usage": usage, "total_cost_usd": 0.25},
            )
        case "codex":
            return lines(
                {"type": "thread.started", "thread_id": "1"},
                {"type": "item.completed", "item": {"type": "agent_message", "text": "I will look."}},
                {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
                {"type": "turn.completed", "usage": usage},
            )
        case "opencode":
            half = {"tokens": {"input": PROMPT_TOKENS // 2, "output": COMPLETION_TOKENS // 2}, "cost": 0.125}
            return lines(
                {"type": "step_start"},
                {"type": "text", "part": {"text": "I will look."}},
                {"type": "step_finish", "part": half | {"reason": "tool-calls"}},
                {"type": "step_start"},
                {"type": "text", "part": {"text": text}},
                {"type": "step_finish", "part": half | {"reason": "stop"}},
            )
        case "gemini-cli":
            return lines(
                {"type": "init", "model": "auto"},
                {"type": "message", "role": "user", "content": "The prompt."},
                {"type": "message", "role": "assistant", "content": "I will look.", "delta": True},
                {"type": "tool_use", "tool_name": "read_file"},
                *({"type": "message", "role": "assistant", "content": piece} for piece in (text[:5], text[5:])),
                {"type": "result", "status": "success", "stats": usage | {"models": {"router": {}, model: usage}}},
            )
        case "cursor":
            return lines(result | {"usage": {"inputTokens": PROMPT_TOKENS, "outputTokens": COMPLETION_TOKENS}})
        case "antigravity":
            return lines({"status": "SUCCESS", "response": text, "usage": usage})
        case "coderabbit":
            found = [rabbit_finding(finding) for finding in json.loads(text)["findings"]]
            return lines({"type": "heartbeat"}, *found, {"type": "complete", "findings": len(found)})
    return text


def rabbit_finding(finding):
    said = f"In @{finding['file']} around lines {finding['line']} - {finding['line'] + 1}, {finding['title']}."
    return {"type": "finding", "severity": "major", "fileName": finding["file"], "codegenInstructions": said}


def failure(slug, text, code):
    said = f"unexpected status {code}: {text}"
    result = {"type": "result", "subtype": "success", "is_error": True}
    events = {
        "claude": result | {"result": text, "api_error_status": code},
        "codex": {"type": "turn.failed", "error": {"message": said}},
        "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": text, "statusCode": code}}},
        "gemini-cli": {"type": "result", "status": "error", "error": {"message": said}},
        "cursor": result | {"result": said},
        "antigravity": {"status": "ERROR", "error": said},
        "coderabbit": {"type": "error", "message": said},
    }
    return lines(events[slug]) if slug in events else said


def lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
