"""Deal examples into two halves by family of agents, so that each can be judged by what learned from the other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from groundstream.fitting.examples import Example, draw
from groundstream.fitting.plan import Plan

# The groups of the common rows that no tuning sees, for the scorer to learn from.
_SPARED_SHARE = 0.25


@dataclass(frozen=True)
class Dealt:
    sides: dict[str, int]
    # The rows that name no agent, where others do.
    common: list[Example]
    spared: list[Example]
    halves: tuple[list[Example], list[Example]]

    def side(self, example: Example, plan: Plan) -> int:
        """With one family of agents or none, the halves are made of groups."""
        if len(self.sides) > 1 and (family := plan.family(example)):
            return self.sides[family]
        return int(draw(example.group, plan.seed + 4) < 0.5)


def folder_name(family: str) -> str:
    """An agent's name is a user's text, and must not lead out of its folder."""
    return quote(family[:60], safe="").replace(".", "%2E")


def deal(examples: Sequence[Example], plan: Plan) -> Dealt:
    sizes = Counter(plan.family(own) for own in examples if own.is_labelled) or Counter(map(plan.family, examples))
    dealt, loads = Dealt({}, [], [], ([], [])), [0, 0]
    for family in sorted({*map(plan.family, examples)} - {""}, key=lambda name: (-sizes[name], name)):
        dealt.sides[family] = loads.index(min(loads))
        loads[dealt.sides[family]] += sizes[family] or 1
    for example in examples:
        if dealt.sides and not plan.family(example):
            (dealt.spared if draw(example.group, plan.seed + 3) < _SPARED_SHARE else dealt.common).append(example)
        else:
            dealt.halves[dealt.side(example, plan)].append(example)
    return dealt
