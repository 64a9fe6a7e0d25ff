"""What an LLM is sent of DATA/transcripts, and whether a long queue can pass the cap."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.scratch import hookmem, index, scratch_home
from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control, history
from hook_plugin.memory.jobs import waiting_jobs
from hook_plugin.memory.services import llm_backlog, service_status
from hook_plugin.memory.workspace import Workspace
from tests import replies
from tests.conftest import eventually
from tests.conversations import Conversation
from tests.services import Service

CONVERSATIONS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    transcripts = history.transcripts_under([parser.parse_args().data / "transcripts"])
    with scratch_home("none"), Service("openai") as service:
        choose(service)
        share_sent(service, transcripts)
    with scratch_home("none") as root, Service("openai") as service:
        choose(service)
        long_queue(service, root)


def choose(service: Service) -> None:
    service.answer = replies.nothing
    hookmem("config", "set", "llm.base_url", service.url)
    hookmem("config", "set", "llm.provider", "openai")


def share_sent(service: Service, transcripts: list[Path]) -> None:
    index(transcripts)
    first = len(service.requests)
    index(transcripts)
    size = sum(path.stat().st_size for path in transcripts)
    sent = sum(len(text.encode()) for text in replies.passages_sent(service))
    whole = sum(len((each.system + each.text).encode()) for each in service.requests)
    print(f"passage text sent   {sent / size:.2%} of {size:,} bytes, in {first} requests")
    print(f"whole prompts       {whole / size:.2%}")
    print(f"on a second run     {len(service.requests) - first} requests")


def long_queue(service: Service, root: Path) -> None:
    """The daemon and `hookmem index` work on it at once."""
    home = Home.locate()
    for number in range(CONVERSATIONS):
        chat = Conversation(root / f"{number}.jsonl", root / f"project-{number % 10}")
        path = chat.user(f"Why is report {number} slow?").assistant("It scans. " * 100).save()
        client.enqueue(str(home.path), "capture", transcript=str(path), event="SessionEnd")
    daemon_control.start(home)
    hookmem("index")
    eventually(lambda: not waiting_jobs(home))
    daemon_control.stop(home)
    with Workspace.at(home, root) as workspace:
        cap, backlog = service_status(workspace, "llm")["daily_tokens"], llm_backlog(workspace)
    billed = sum(request.tokens for request in service.requests)
    again = sum(count - 1 for count in Counter(replies.passages_sent(service)).values())
    print(f"{CONVERSATIONS:,} queued        {billed:,} tokens billed, with a cap of {cap:,}")
    print(f"{'':<20}{len(service.requests)} sent, {again} again, {backlog['backlog']} wait")


if __name__ == "__main__":
    main()
