"""Check each offer against the declared tools: is there one for its action, and for the thing acted on?"""

from collections.abc import Iterator
from functools import lru_cache

from groundstream.checks.findings import Finding
from groundstream.text.acts import Offer
from groundstream.text.answer import Answer, Word
from groundstream.text.words import content_stems, is_content, split_identifier, stem, stem_set
from groundstream.transcripts import Tool

_LOOK_UP = stem_set(
    "get find search look lookup check fetch retrieve show provide give list view pull display review verify read query "
    "explore browse locate obtain identify recommend suggest gather research investigate return see include dig scan"
)
# Verbs that one tool can serve. A verb may stand in several.
_ACTIONS = [
    stem_set(verbs)
    for verbs in (
        "send email mail message text notify forward sms resend deliver share contact",
        "book reserve buy purchase order rebook checkout place secure hold reservation booking",
        "cancel cancellation void revoke terminate refund unsubscribe close",
        "update change modify modification edit adjust upgrade downgrade switch reschedule rebook amend correct move "
        "add remove apply set replace extend rename reset exchange swap",
        "create make generate add open file submit register start issue build compose log raise set initiate",
        "delete remove erase clear drop",
        "pay charge bill refund transfer payment reimburse credit",
        "issue send offer grant give refund compensate",
        "transfer escalate connect handoff route put",
        "schedule remind reminder calendar arrange plan alert",
        "save store export download archive write",
        "post publish tweet share upload",
        "calculate compute estimate convert calculation",
        "track monitor watch alert subscribe",
        "analyze analyse analysis assess evaluate",
        "run execute trigger launch restart deploy",
    )
]
_ANY_ACTION = frozenset().union(*_ACTIONS)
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
    "available new similar related full current latest instead other best way time well interested base let know process necessary situation issue matter case happy glad"
)
_LIGHT_VERBS = stem_set("make perform initiate request")
_PURPOSE_WORDS = frozenset("if so once when because based while after before".split())


def check_offers(answer: Answer, offers: list[Offer], tools: tuple[Tool, ...] | None) -> Iterator[Finding]:
    if tools is None:
        return
    abilities = [_ability(tool.name, tool.description, _parameter_names(tool)) for tool in tools] if offers else []
    for offer in offers:
        if kind := _shortfall(answer.words_in(*offer.action), abilities):
            yield Finding(kind, *offer.whole)


def _parameter_names(tool: Tool) -> str:
    properties = (tool.parameters or {}).get("properties")
    return " ".join(properties) if isinstance(properties, dict) else ""


@lru_cache(maxsize=1024)
def _ability(name: str, description: str, parameters: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words that may name what a tool does, and all that say what it is about."""
    named = {stem(word) for word in split_identifier(name)}
    described = content_stems(description[:1000])
    return frozenset(named | described), frozenset(named | described | content_stems(parameters))


def _shortfall(words: list[Word], abilities: list[tuple[frozenset[str], frozenset[str]]]) -> str | None:
    end = next((i for i, word in enumerate(words) if i and word.text.lower() in _PURPOSE_WORDS), len(words))
    content = [word for word in words[:end] if is_content(word.text) or word.text.lower() == "do"]
    was_led_in = False
    while content and content[0].stem in _LEAD_INS:
        content, was_led_in = content[1:], True
    if not content or content[0].stem in _NEEDS_NO_TOOL:
        return None
    # In `make the necessary updates`, the noun is the action.
    if content[0].stem in _LIGHT_VERBS:
        content = next((content[i:] for i in range(1, min(4, len(content))) if content[i].stem in _ANY_ACTION), content)
    verb = content[0].stem
    things = {word.stem for word in content[1:] if word.text.isalpha()} - _VAGUE
    if verb in _VAGUE or (was_led_in and verb not in _LOOK_UP | _ANY_ACTION):
        # `Proceed with the flight` names no action.
        return None
    if verb in _LOOK_UP:
        best = max((len(things & about) / len(things) if things else 1 for _, about in abilities), default=0)
        return "no_such_topic" if not best else "half_known_topic" if best < 0.5 else None
    verbs = {verb}.union(*(action for action in _ACTIONS if verb in action))
    able = [(does, about) for does, about in abilities if does & verbs]
    if not able:
        return "no_such_action"
    return None if not things or any(things & about for _, about in abilities) else "no_such_object"
