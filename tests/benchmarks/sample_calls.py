"""Have SmolLM2 write tool calls, and print them as labelled transcripts with its real logprobs.

Each request names one value, and a call is right when it has the right tool and that value.
Usage: python -m tests.benchmarks.sample_calls COUNT > calls.jsonl
"""

import copy
import json
import random
import sys

import torch
from groundstream.formats import read_value
from groundstream.profiles.profile import BACKBONES
from transformers import AutoModelForCausalLM, AutoTokenizer

TOP = 20
BATCH = 24
CITIES = "Oslo Lima Cairo Perth Quito Dakar Hanoi Tartu Ghent Porto Osaka Tampere Valparaiso Durban Cusco".split()
WORDS = "umbrella ladder harbour thistle whisper granite lantern meadow kettle saddle pebble orchard".split()
TASKS = {
    ("get_weather", "city"): (
        CITIES,
        ["What is the weather in {}?", "Is it raining in {}?", "Do I need a coat in {}?"],
    ),
    ("get_time", "city"): (CITIES, ["What time is it in {}?", "Tell me the time in {}.", "Is it late in {} now?"]),
    ("define_word", "word"): (WORDS, ["Define {}.", "What does {} mean?", "I do not know the word {}."]),
    ("track_order", "order"): (
        [str(n) for n in range(1001, 9999, 431)],
        ["Track order {}.", "Where is order {}?", "Has {} shipped yet?"],
    ),
}


def written(tool, argument, value):
    return f"<tool_call>{json.dumps({'name': tool, 'arguments': {argument: value}})}</tool_call>"


def requests(count):
    every = [
        (task, value, wording) for task, (values, wordings) in TASKS.items() for value in values for wording in wordings
    ]
    return random.Random(1241).sample(every, count)


def main(count):
    backbone = BACKBONES["default"]["attention"]
    tokenizer = AutoTokenizer.from_pretrained(backbone.name, revision=backbone.revision)
    model = AutoModelForCausalLM.from_pretrained(backbone.name, revision=backbone.revision, dtype=torch.float32)
    shots = zip(TASKS.items(), ("Paris", "Tokyo", "river", "5120"), strict=True)
    prompt = "".join(
        f"User: {own[1][0].format(value)}\nCall: {written(*task, value)}\n\n" for (task, own), value in shots
    )
    shared = tokenizer(prompt, return_tensors="pt").input_ids
    prefix = model(shared).past_key_values
    # Requests of one length share a batch, so none is padded.
    by_length = {}
    for task, value, wording in requests(count):
        ids = tokenizer(f"User: {wording.format(value)}\nCall: <tool_call>").input_ids
        by_length.setdefault(len(ids), []).append((task, value, wording.format(value), ids))
    for own in by_length.values():
        for start in range(0, len(own), BATCH):
            batch = own[start : start + BATCH]
            for (task, value, request, _), tokens in zip(batch, generate(model, tokenizer, prefix, batch), strict=True):
                print(json.dumps(labelled(task, value, request, tokens)), flush=True)


def generate(model, tokenizer, prefix, batch):
    cache, ids, texts = copy.deepcopy(prefix), torch.tensor([ids for *_, ids in batch]), [[] for _ in batch]
    cache.batch_repeat_interleave(len(batch))
    for _ in range(30):
        top = model(ids, past_key_values=cache, logits_to_keep=1).logits[:, -1].log_softmax(-1).topk(TOP)
        ids = top.indices[:, :1]
        unfinished = [
            (own, row) for row, own in enumerate(texts) if "}}" not in "".join(token["token"] for token in own)
        ]
        for own, row in unfinished:
            pairs = zip(top.indices[row].tolist(), top.values[row].tolist(), strict=True)
            rivals = [{"token": tokenizer.decode(token), "logprob": logprob} for token, logprob in pairs]
            own.append(rivals[0] | {"top_logprobs": rivals})
        if not unfinished:
            break
    return texts


def labelled(task, value, request, tokens):
    body = "".join(token["token"] for token in tokens)
    record = {
        "query": request,
        "answer": f"<tool_call>{body[: body.rfind('}') + 1]}</tool_call>",
        "logprobs": tokens,
        "group": request,
    }
    calls = read_value(record, "1")[0].turns()[0].message.calls
    return record | {"hallucinated": [(call.name, call.parsed()) for call in calls] != [(task[0], {task[1]: value})]}


if __name__ == "__main__":
    with torch.inference_mode():
        main(int(sys.argv[1]))
