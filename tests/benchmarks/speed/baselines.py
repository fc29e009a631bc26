"""What groundstream is measured against. Neither runs its fitted heads, which cost next to nothing."""

import json
import re

import torch
import transformers
from lettucedetect.detectors.transformer import TransformerDetector

# Whole attention matrices grow with the square of this. The cut spares the recipe work.
CAUSAL_TOKENS = 2048


def prompt_and_answer(row):
    if "messages" not in row:
        context = row["context"] if isinstance(row["context"], str) else json.dumps(row["context"])
        return f"{row.get('query', '')}\n{context}", row["answer"]
    *history, last = row["messages"]
    return "\n".join(own["content"] for own in history if own["role"] != "assistant"), last["content"]


class Lettuce:
    """The package's own batch call."""

    def __init__(self, checkpoints, device):
        self.detector = TransformerDetector(checkpoints["encoder"], device=device)

    def score(self, rows):
        prompts, answers = zip(*map(prompt_and_answer, rows), strict=True)
        return self.detector.predict_prompt_batch(list(prompts), list(answers), "spans")


class Recipe:
    """One row at a time: word overlap, LettuceDetect in fp32, and lookback from every attention matrix."""

    def __init__(self, checkpoints, device, dtype):
        origin = {"pretrained_model_name_or_path": checkpoints["causal"], "revision": checkpoints["revision"]}
        self.spans = Lettuce(checkpoints, device).detector
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(**origin)
        self.causal = transformers.AutoModelForCausalLM.from_pretrained(
            **origin, dtype=dtype, attn_implementation="eager"
        ).to(device)

    def score(self, rows):
        return [self._score(*prompt_and_answer(row)) for row in rows]

    def _score(self, prompt, answer):
        known = set(re.findall(r"\w+", prompt.lower()))
        unknown = [word for word in re.findall(r"\w+", answer.lower()) if word not in known]
        return unknown, self.spans.predict_prompt(prompt, answer, "spans"), self._lookback(prompt, answer)

    @torch.inference_mode()
    def _lookback(self, prompt, answer):
        said = self.tokenizer(answer, add_special_tokens=False).input_ids[: CAUSAL_TOKENS // 2]
        context = self.tokenizer(prompt, add_special_tokens=False).input_ids[len(said) - CAUSAL_TOKENS :]
        ids, start = torch.tensor([context + said], device=self.causal.device), len(context)
        matrices = self.causal(ids, output_attentions=True).attentions
        rows = sum(layer[0, :, start:].float().mean(0) for layer in matrices)
        back, own = rows[:, :start].mean(1), rows[:, start:].sum(1) / torch.arange(1, len(said) + 1, device=ids.device)
        return (back / (back + own)).tolist()
