"""Play the LLM's part."""

import json


def given(request):
    return json.loads(request.text)


def passages_sent(service):
    return [
        each["text"] for request in service.requests for each in given(request).get("passages", [])
    ]


def cell(text, **fields):
    usual = {"type": "decision", "salience": 0.8, "topic": "Tooling", "passage": "p1"}
    return {"text": text, **usual, "said_by": "user", "rewords": [], "replaces": [], **fields}


def cells(*found, finished=()):
    return json.dumps({"cells": found, "finished": finished})


def nothing(request):
    return cells() if "passages" in given(request) else json.dumps({"summary": ""})


def known_id(request, words):
    [found] = [each["id"] for each in given(request)["known"] if words in each["text"]]
    return found
