"""What the stand-in for Claude Code runs. It has only the standard library."""

import json
import os
import socket
import sys
import time

SWITCHES = ("-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence")
OPTIONS = ("--tools", "--max-turns", "--model", "--system-prompt", "--output-format")


def parse(arguments):
    found, rest = {}, iter(arguments)
    for name in rest:
        if name not in (*SWITCHES, *OPTIONS, "--json-schema"):
            sys.exit(f"error: unknown option '{name}'")
        found[name] = True if name in SWITCHES else next(rest)
    return found


def post(body):
    """By hand, since importing http.client would double the time of each run."""
    port = int(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://127.0.0.1:"))
    data = json.dumps(body)
    head = (
        "POST /v1/messages HTTP/1.0\r\nanthropic-version: 2023-06-01\r\n"
        f"x-api-key: {os.environ.get('ANTHROPIC_API_KEY', 'login')}\r\n"
        f"content-type: application/json\r\ncontent-length: {len(data)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall((head + data).encode())
        head, _, reply = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(reply)


def ask(flags, text):
    result = {"type": "result", "subtype": "success", "is_error": True}
    schema = {"type": "json_schema", "schema": json.loads(flags["--json-schema"])}
    body = {
        "model": flags["--model"],
        "max_tokens": int(os.environ.get("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 32_000)),
        "system": flags["--system-prompt"],
        "messages": [{"role": "user", "content": text}],
        "output_config": {"format": schema},
    }
    try:
        status, reply = post(body)
    except ConnectionRefusedError:
        return result | {"result": "API Error: Unable to connect to API"}
    if status != 200:
        words = f"API Error: {status} {json.dumps(reply['error'])}"
        return result | {"result": words, "api_error_status": status}
    result |= {"usage": reply["usage"], "stop_reason": reply["stop_reason"]}
    if reply["stop_reason"] != "end_turn":
        return result
    try:
        answer = json.loads(reply["content"][-1]["text"])
    except ValueError:
        return result | {"subtype": "error_max_structured_output_retries"}
    return result | {"is_error": False, "result": "", "structured_output": answer}


def main(folder, *arguments):
    flags, text, script = parse(arguments), sys.stdin.buffer.read().decode(), None
    if os.path.exists(f"{folder}/script.json"):
        with open(f"{folder}/script.json") as file:
            script = json.load(file)
    pids = [os.getpid()]
    if script and script["fork"]:
        pids.append(os.fork())
        if not pids[-1]:
            time.sleep(120)
            return 0
    place = {"cwd": os.getcwd(), "files": os.listdir(), "mode": os.stat(".").st_mode & 0o777}
    run = {"flags": flags, "input": text, "variables": dict(os.environ), "pids": pids, **place}
    with open(f"{folder}/runs.jsonl", "a") as log:
        log.write(json.dumps(run) + "\n")
    if not script:
        result = ask(flags, text)
        print(json.dumps(result))
        return int(result["is_error"])
    if script["hang"]:
        time.sleep(120)
    sys.stdout.write(script["output"])
    sys.stderr.write(script["errors"])
    return script["status"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
