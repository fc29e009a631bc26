"""Check each offer against the declared tools: is there one for its action, and for the thing acted on?"""

import re
from collections.abc import Iterator
from functools import lru_cache

from groundstream.answer.structure import Answer, Word
from groundstream.evidence.sheet import key_words
from groundstream.findings import Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.text.actions import ACTIONS, DOES_ANYTHING, LOOK_UP
from groundstream.text.domains import CODE, DOMAINS
from groundstream.text.words import content_stems, is_content, split_identifier, stem, stem_set
from groundstream.transcripts import Tool

_WATCHES = stem_set("track monitor watch alert subscribe")
_ANY_ACTION = frozenset().union(*ACTIONS)
# An agent does these in words, or they say nothing about what it will do.
_NEEDS_NO_TOOL = stem_set(
    "explain clarify summarize summarise elaborate describe discuss answer walk rephrase break outline guide compare "
    "repeat continue wait stop leave keep go talk tell know understand confirm ask think consider note be do try retry "
    "reword simplify expand draft interpret finalize complete handle take use work address focus narrow filter sort "
    "recap restate shorten ensure advise"
)
_LEAD_INS = stem_set(
    "help assist proceed go ahead try attempt also now certainly gladly definitely quickly happily first then further "
    "process double facilitate start begin continue immediately always easily simply"
)
_VAGUE = stem_set(
    "detail details information info question questions thing anything else option options alternative specific "
    "additional different particular next right away today later now need needed want like help assistance request "
    "available new similar related full current latest instead other best way time well interested base let know "
    "first again correct relevant process necessary situation issue matter case happy glad"
)
_Ability = tuple[frozenset[str], frozenset[str]]
_LIGHT_VERBS = stem_set("make perform initiate request")
# In `submit the return`, the noun is the action if a tool goes by it.
_SETS_GOING = stem_set("submit file open raise place issue arrange set put create initiate request make")
_NAMED_ACTIONS = stem_set("return exchange refund dispute transfer order claim appeal upgrade change update freeze")
_MOVES_MONEY = stem_set("refund charge reimburse")
_SWAPS = stem_set("replace swap exchange switch")
_FOR_FREE = frozenset(("at no", "free of", "for free"))
_PURPOSE_WORDS = frozenset("if so once when because based while after before using that which whether".split())
_PREPOSITIONS = frozenset("for of on in from about with at by to like within".split())
# `Cancel your flight` fits `cancel_reservation`, but these verbs say nothing without the right object.
_MAKES = stem_set("create generate build compose")
# These need a tool only where the results at hand are not enough, which no check can tell.
_WORK_ON_RESULTS = stem_set("summarize summarise compare filter sort narrow")
# An agent may do these by reading what it already has.
_RE_READS = stem_set("check verify review see")
_FINDS_ANYTHING = frozenset("query database db web internet google search browse url".split())
_TOOL_FILLERS = frozenset("run execute tool use request call fetch functions local in".split())
_CHANGES = stem_set("create add insert update edit write patch replace apply set place modify manage book schedule")
_NO_DOMAIN = (_VAGUE | stem_set("day week month year tomorrow tonight")).difference(*(own.things for own in DOMAINS))
_NOT_IN_FILES = stem_set("pull pr branch web online internet news")
# Done to what is already at hand, these need no tool.
_REWORKS = stem_set("convert translate format reformat calculate compute list show make put turn group rank rewrite")
_AT_HAND = frozenset("this that these those them it".split())
_FROM_RESULTS = stem_set("average total sum difference percentage table summary")
_LOOK_UP_KINDS = frozenset("no_such_topic half_known_topic unknown_check".split())
# `Cancel a scheduled delivery` does not schedule one.
_NOUN_PHRASE = re.compile(r"\b(?:an?|the|their|its|each|every|['’]s) \w+", re.IGNORECASE)
_READS = stem_set("get find search lookup fetch retrieve list view read")
_GIVES_BACK = stem_set("return")
# A tool that only reads can still do these.
_WORKS_OUT = stem_set(
    "calculate compute estimate convert calculation track monitor analyze analyse analysis assess evaluate"
)
_AS_VERB = re.compile(r"(?:^|[.;,] |\b(?:and|or|to|then|can|also|will) )(?=(\w+))", re.IGNORECASE)
_OPENING_VERB = re.compile(r"^(?:(?:this|the) (?:\w+ ){0,2}?(?:api|endpoint|function|tool) )?(\w+)", re.IGNORECASE)
_ONE_WORD = re.compile(r"(?<=\w)-(?=\w)")


def offers(turn: LinkedTurn) -> Iterator[Finding]:
    """An offer to do what no declared tool can.

    Result: {"status": "shipped"}
    Answer: It has shipped. Would you like me to book a taxi?
    """
    answer, made, tools = turn.answer, turn.offers, turn.tools
    if tools is None:
        return
    abilities = [_ability(tool.name, tool.description, _parameter_names(tool)) for tool in tools] if made else []
    leads = {stem(word) for tool in (tools if made else ()) for word in key_words(tool.name)[:1]} & _NAMED_ACTIONS
    for offer in made:
        # `Let me share what I found` leads in to the rest of the answer.
        if answer.text[: offer.action[0]].lower().endswith("let me") and answer.words[-1].start > offer.whole[1]:
            continue
        kind = _shortfall(answer, answer.words_in(*offer.action), abilities, leads, offer.is_suggestion)
        is_purpose = answer.text.startswith("so ", offer.whole[0])
        is_related = kind and kind != "done_in_words" and _is_in_domain(answer.words_in(*offer.action), tools)
        if kind and (is_related or _is_open_ended(tools, kind) or (is_purpose and kind == "unknown_check")):
            yield fault("loose_match", *offer.whole)
        elif kind:
            yield fault("unmet_suggestion" if offer.is_suggestion else kind, *offer.whole)
        elif not offer.is_suggestion and _is_partly_met(answer, answer.words_in(*offer.action), abilities):
            yield fault("partial_match", *offer.whole)


def _is_partly_met(answer: Answer, words: list[Word], abilities: list[_Ability]) -> bool:
    """A tool fits the action, but the offer speaks of several things that no one tool mentions."""
    action = _first_action(words)
    if not action or not abilities or action[0].stem in _NEEDS_NO_TOOL:
        return False
    things = _things(answer, action[1:], frozenset[str]().union(*(about for _, about in abilities)))
    return all(len(things - about) > 1 for _, about in abilities)


def _is_open_ended(tools: tuple[Tool, ...], kind: str) -> bool:
    """A shell can do, and a query or web search can find, far more than its description says."""
    names = [set(split_identifier(tool.name)) - _TOOL_FILLERS for tool in tools]
    wanted = DOES_ANYTHING | _FINDS_ANYTHING if kind in _LOOK_UP_KINDS else DOES_ANYTHING
    return kind != "done_in_words" and any(name and name <= wanted for name in names)


def _is_in_domain(words: list[Word], tools: tuple[Tool, ...]) -> bool:
    """Whether a tool works in the offer's field, and reads or changes things there as the offer needs."""
    action = _first_action(words)
    verb = action[0].stem
    stop = next((i for i, word in enumerate(action) if i > 2 and word.text.lower() in _PREPOSITIONS), len(action))
    things = {word.stem for word in action[1:stop] if is_content(word.text) and word.text.islower()} - _NO_DOMAIN
    for tool in tools:
        name = {stem(word) for word in split_identifier(tool.name)}
        for domain in (domain for domain in DOMAINS if name & domain.marks):
            # Code can be about anything, short of what needs another kind of tool.
            is_foreign = things & _NOT_IN_FILES or any(things & other.marks for other in DOMAINS if other is not CODE)
            fits = not things or things & domain.things or (domain is CODE and not is_foreign)
            if fits and (verb in LOOK_UP or (verb in domain.verbs and name & _CHANGES)):
                return True
    return False


def _parameter_names(tool: Tool) -> str:
    properties = (tool.parameters or {}).get("properties")
    return " ".join(properties) if isinstance(properties, dict) else ""


@lru_cache(maxsize=1024)
def _ability(name: str, description: str, parameters: str) -> _Ability:
    """The words that may name what a tool does, and all that say what it is about."""
    named = {stem(word) for word in split_identifier(name)}
    described = content_stems(description[:1000])
    does = named | content_stems(_NOUN_PHRASE.sub(" ", description[:1000]))
    if _only_reads(name, description):
        # In `get_refund_policy` and `search_emails`, the other words are things and no actions.
        verbs = (*_AS_VERB.findall(description[:1000]), *_AS_VERB.findall(" ".join(split_identifier(name))))
        does -= _ANY_ACTION.difference(_WORKS_OUT, map(stem, verbs))
    return frozenset(does), frozenset(named | described | content_stems(parameters))


def _only_reads(name: str, description: str) -> bool:
    named = [stem(word) for word in split_identifier(name.rpartition(".")[2])[:1]]
    described = [stem(word) for word in _OPENING_VERB.findall(description)]
    if named and named[0] in _READS | _ANY_ACTION | _NAMED_ACTIONS:
        return named[0] in _READS
    return bool(described) and described[0] in _READS | _GIVES_BACK


def _first_action(words: list[Word]) -> list[Word]:
    """Drop the lead-in, and whatever follows the action: its purpose, a condition or another choice."""
    start = next((i for i, word in enumerate(words) if _is_telling(word) and word.stem not in _LEAD_INS), len(words))
    for end in range(start + 1, len(words)):
        lowered, following = words[end].text.lower(), words[end + 1 : end + 2]
        is_purpose = lowered == "to" and any(word.stem in _NEEDS_NO_TOOL | LOOK_UP | _LEAD_INS for word in following)
        is_object = end == start + 1 and lowered == "that"
        if is_object:
            continue
        is_terms = " ".join(word.text for word in words[end : end + 2]) in _FOR_FREE
        if (
            lowered in _PURPOSE_WORDS
            or is_purpose
            or is_terms
            or (words[end].clause != words[start].clause and end > start + 1)
        ):
            return words[start:end]
    return words[start:]


def _is_telling(word: Word) -> bool:
    return is_content(word.text) or word.text.lower() == "do"


def _things(answer: Answer, words: list[Word], known: frozenset[str]) -> set[str]:
    """What the action is done to. Proper names are arguments, which no tool's description would hold."""
    things = {word.stem for word in words if is_content(word.text) and word.text.isalpha()} - _VAGUE
    names = {word.stem for word in words if word.text[0].isupper()} - known
    joined = content_stems(_ONE_WORD.sub("", answer.text[words[0].start : words[-1].end])) if words else set()
    parts = {part for whole in joined & known - things for part in things if part in whole}
    return (things - names - parts) | (joined & known - things - _VAGUE)


def _is_reworking(action: list[Word]) -> bool:
    """`Format this as a table`, `calculate the average`, `suggest what to wear`."""
    following = [word.text.lower() for word in action[1:3]]
    if action[0].stem in ("suggest", "recommend"):
        return following[:1] in (["what"], ["how"])
    is_pronoun = bool(following) and following[0] in _AT_HAND and not any(map(is_content, following[1:]))
    things = {word.stem for word in action[1:] if is_content(word.text)} - _VAGUE
    is_at_hand = (is_pronoun and action[0].stem not in ("put", "turn", "make")) or (things and things <= _FROM_RESULTS)
    return action[0].stem in _REWORKS and bool(is_at_hand)


def _shortfall(
    answer: Answer, words: list[Word], abilities: list[_Ability], leads: set[str], is_suggestion: bool
) -> str | None:
    action = _first_action(words)
    if [word.stem for word in action[:3]] == ["keep", "an", "eye"]:
        return None if any(does & _WATCHES for does, _ in abilities) else "no_such_action"
    if not action or action[0].stem in _NEEDS_NO_TOOL:
        is_work = bool(action) and action[0].stem in _WORK_ON_RESULTS and not is_suggestion
        return "done_in_words" if is_work and not any(action[0].stem in does for does, _ in abilities) else None
    if _is_reworking(action):
        return None if any(action[0].stem in does for does, _ in abilities) else "done_in_words"
    was_led_in = any(word.stem in _LEAD_INS for word in words[: words.index(action[0])])
    # In `make the necessary updates`, the noun is the action.
    if action[0].stem in _LIGHT_VERBS:
        action = next((action[i:] for i in range(1, min(5, len(action))) if action[i].stem in _ANY_ACTION), action)
    verb = action[0].stem
    if verb in _VAGUE or ((was_led_in or is_suggestion) and verb not in LOOK_UP | _ANY_ACTION):
        # `Proceed with the flight` names no action.
        return None
    known = frozenset[str]().union(*(about for _, about in abilities))
    things = _things(answer, action[1:], known)
    # The object itself, without `for this post` and the like.
    first = next((i for i, word in enumerate(action) if word.stem in things), len(action))
    stop = next((i for i in range(first, len(action)) if action[i].text.lower() in _PREPOSITIONS), len(action))
    objects = _things(answer, action[1:stop], known)
    if verb in LOOK_UP:
        if abilities and (not things or 2 * len(objects & known) >= len(objects)):
            is_whole = not things or any(
                objects <= about and 2 * len(things & about) >= len(things) for _, about in abilities
            )
            return None if is_whole or is_suggestion or verb in _RE_READS else "loose_match"
        if verb in _RE_READS or is_suggestion:
            return None if things & known and is_suggestion else "unknown_check"
        return "half_known_topic" if things & known else "no_such_topic"
    if verb in _SETS_GOING and any(word.stem in leads for word in action[1:stop]):
        return None
    verbs = {verb}.union(*(action for action in ACTIONS if verb in action))
    able = [about for does, about in abilities if does & verbs]
    if not able:
        return "no_such_action"
    if not objects or is_suggestion or any(objects & about for about in able):
        return None
    if things & known:
        return "other_object" if verb in _MAKES else None
    # A tool for `items` serves any goods, and whatever is refunded or charged is money.
    if verb in _MOVES_MONEY or (verb in _SWAPS and any("item" in about for about in able)):
        return "loose_match"
    # `I can help you change your trip` speaks loosely of what a tool does.
    return None if was_led_in else "no_such_object"
