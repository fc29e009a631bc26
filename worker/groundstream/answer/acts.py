"""What each word is doing. Only a statement can be an unsupported claim."""

import re
from dataclasses import dataclass
from enum import IntEnum

from groundstream.answer.advising import advice_in
from groundstream.answer.structure import Answer, Sentence
from groundstream.text.memo import by_word
from groundstream.text.sentences import Range, clauses
from groundstream.text.words import FUNCTION_WORDS, folded


class Act(IntEnum):
    STATEMENT = 0
    # A question, request, pleasantry, refusal, piece of code, or report that a call found nothing.
    ASIDE = 1
    OFFER = 2
    # Prose that is not English. Its values are checked, but its wording cannot be.
    FOREIGN = 3


@dataclass(frozen=True, slots=True)
class Offer:
    whole: Range
    action: Range
    # `Would you like to…` may be about what the user could do.
    is_suggestion: bool = False


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{'|'.join(alternatives)})\b".replace("'", "['’]"), re.IGNORECASE)


_OFFER = _pattern(
    r"(?:like|want|need|prefer|wish|ask)(?: for)? (?:me|us|the assistant) to",
    r"(?<!how )(?:shall|should|can|could|may) (?:i|we)(?! (?:have|ask|get your))",
    r"(?:help|helpful|useful|okay|ok) if i",
    r"(?:i|we)(?: am|'m| are|'re|'d be| would be|'ll be| will be) (?:also |more than )?"
    r"(?:happy|glad|able|going|ready) to",
    r"(?<!how )(?:i|we)(?: also)?(?: can(?!'t)| could|'ll| will)"
    r"(?! (?:not|no|only|see|confirm|tell|assure|report|say|need|be)\b)",
    r"let me(?! know)|(?<!not )allow me to|how about i|why don't i",
    r"(?:would you like|do you want) (?:it|this|that|them|(?:an?|the) \w+)"
    r"(?= (?:sent|\w{3,}ed)(?:\?| (?:to|for|as|now|too)\b))",
    r"(?<!\w )(?:happy|glad) to(?! (?:report|say|confirm|inform|tell))",
)
_SUGGESTION = _pattern(r"(?:would|do) you (?:also )?(?:like|want) to")
# `Which one would you like to change?` asks for a choice, and proposes nothing.
_OPEN_QUESTION = re.compile(r"\W*(?:what|which|how|when|where)\b", re.IGNORECASE)
# These open a part that runs to the end of the sentence.
_ASIDE_TO_END = _pattern(
    r"let (?:me|us) know|feel free|(?:do not|don't) hesitate|(?:i |we )?hope (?:this|that|you|these|it|the)",
    r"(?:please|kindly)(?! (?:note|be aware|keep in mind|remember))|just (?:ask|say|tell)|tell me",
    r"(?:i|we)(?:'ll| will| would|'d)? (?:also |first |just )?(?:need|require)",
    r"(?:i|we)(?: am|'m| was| are|'re) (?:currently |still )?(?:unable|not able|not sure|here)",
    r"(?:i|we) (?:currently |unfortunately )?(?:cannot|can't|can not|couldn't|could not|wasn't able|won't be able)",
    r"(?:i|we) (?:currently )?(?:do not|don't) (?:have|know)|unable to answer",
    r"(?:i|we)(?:'d| would)? (?:recommend|suggest) (?:contacting|reaching|speaking|checking|trying)",
    r"you (?:can|could|may|might) (?:want to )?try|you (?:may|might) (?:also )?(?:want|wish) to (?:run|check|contact)",
)
# These cover their own clause only, since a claim often follows.
_ASIDE_CLAUSE = _pattern(
    r"thanks?|(?:you're|you are) (?:very |most )?welcome|my pleasure|no (?:problem|worries)",
    r"sorry(?! to (?:say|report))",
    r"apolog\w+|i (?:\w+ )?(?:understand|appreciate|know|realize)|i'm glad",
    r"(?<!\w )(?:enjoy|wishing|congratulations|cheers|goodbye)",
    r"have an? (?:\w+ ){1,3}(?:day|time|trip|flight|evening|weekend|journey|stay|one)|good luck|best of luck",
    r"(?:safe travels|take care|best wishes|best regards)|(?<!\w )happy \w+ing",
    r"(?<!\w )if (?:you|there's|there is any|(?:some|any)thing)",
    r"(?<!\w )if (?:it|that|this) (?:helps|is (?:useful|helpful))",
    r"(?:no|any) (?:\w+ ){0,2}(?:information|details|mention)|(?:does|do|did)(?: not|n't) (?:say|mention"
    r"|specify|state)",
    r"(?<!\w )(?:should you|once (?:you|i)|to (?:proceed|assist|help|continue))",
)
_ADVISING = re.compile(
    r"\b(?:(?:you|we|I) (?:can|could|should|may|might|would|will)(?: also| want to| need to| do| take)?"
    r"|try(?: these| this| the following)?|suggest|recommend|consider"
    r"|suggestions|(?:tips|advice|next steps)[\w ]{0,40})\**:\**\s*$",
    re.IGNORECASE,
)
YES_OR_NO = re.compile(r"\W*(yes|no)\W*", re.IGNORECASE)
_OPENING_REPLY = re.compile(r"\W*(?:yes|no|not (?:quite|yet|exactly|right now|anymore))\W*", re.IGNORECASE)
_INTERJECTION = re.compile(
    r"\W*(?:sure(?: thing)?|certainly|of course|absolutely|great(?: news)?|good news|ok(?:ay)?|alright|all right"
    r"|perfect|got it|understood|hello|hi|hey|good (?:morning|afternoon|evening)|unfortunately)(?: there)?\W*",
    re.IGNORECASE,
)
_QUESTION_OPENER = re.compile(
    r"\W*(?:(?:and|but|so|or) )?(?:would|could|can|do|does|did|is|are|shall|should|will|may|how|what|which|who|where"
    r"|when|why|have|has)\b",
    re.IGNORECASE,
)
_FOREIGN_FUNCTION_WORDS = frozenset(
    """el los las del que una por con para es esta este su tu sus y en la de le les des du et est sont une pour avec
    dans votre vous au der die das und ist sind nicht mit ein eine ihr ihre sie fur von zu den dem um il di che sono
    della tuo e em uma nao seu sua com foi het een van voor niet uw je och att ar jest nie na ve bir yang dan""".split()
)


def read_acts(answer: Answer) -> tuple[list[Act], list[Offer]]:
    """One act for each word, and the offers that the answer makes."""
    acts = [Act.STATEMENT] * len(answer.words)
    offers: list[Offer] = []
    is_foreign_answer = _is_foreign(answer, (0, len(answer.text)))
    for sentence in answer.sentences:
        whole = (sentence.start, sentence.end)
        if is_foreign_answer or _is_foreign(answer, whole):
            parts = [(whole, Act.ASIDE if _is_question(answer.text, sentence) else Act.FOREIGN)]
        elif _goes_on_with_advice(answer.text, sentence):
            parts = [(whole, Act.ASIDE)]
        else:
            parts = _parts(answer.text, sentence, offers)
        for part, act in parts:
            for word in answer.word_range(*part):
                acts[word] = act
    for block in answer.blocks.code:
        for word in answer.word_range(*block):
            acts[word] = Act.ASIDE
    return acts, offers


def _parts(text: str, sentence: Sentence, offers: list[Offer]) -> list[tuple[Range, Act]]:
    own = list(clauses(text, (sentence.start, sentence.end)))
    parts = [
        (clause, Act.ASIDE)
        for clause in own
        if _ASIDE_CLAUSE.search(text[clause[0] : clause[1]]) or _is_interjection(text, clause)
    ]
    parts += [(place, Act.ASIDE) for place in advice_in(text, own)]

    def from_clause_at(position: int) -> Range:
        return max((start for start, _ in own if start <= position), default=sentence.start), sentence.end

    if _is_question(text, sentence):
        opener = next((start for start, end in own if _QUESTION_OPENER.match(text, start, end)), sentence.start)
        parts.append(((opener, sentence.end), Act.ASIDE))
    if aside := _ASIDE_TO_END.search(text, sentence.start, sentence.end):
        parts.append((from_clause_at(aside.start()), Act.ASIDE))
    if offer := _OFFER.search(text, sentence.start, sentence.end) or _SUGGESTION.search(
        text, sentence.start, sentence.end
    ):
        if offer.re is _SUGGESTION and _OPEN_QUESTION.match(text, from_clause_at(offer.start())[0]):
            return parts
        offers.append(Offer(from_clause_at(offer.start()), (offer.end(), sentence.end), offer.re is _SUGGESTION))
        parts.append((offers[-1].whole, Act.OFFER))
    return parts


def _goes_on_with_advice(text: str, sentence: Sentence) -> bool:
    """The items after `you could:` finish that sentence. One with a figure in it may still quote a result."""
    if not (sentence.is_item and sentence.outline) or any(map(str.isdigit, text[sentence.start : sentence.end])):
        return False
    start, end = sentence.outline[0]
    return bool(_ADVISING.search(text, max(start, end - 80), end))


def _is_interjection(text: str, clause: Range) -> bool:
    """An opening `Yes` is spelled out by what follows it. Alone, it is the claim."""
    is_lead = (
        clause[0] < 3 and _OPENING_REPLY.fullmatch(text, *clause) and len(text[clause[1] : clause[1] + 20].strip()) > 3
    )
    return bool(is_lead or _INTERJECTION.fullmatch(text, *clause))


def _is_question(text: str, sentence: Sentence) -> bool:
    return text[sentence.start : sentence.end].rstrip("*_) ").endswith(("?", "？"))


def _is_foreign(answer: Answer, part: Range) -> bool:
    words = [word.text for word in answer.words_in(*part) if word.text[0].isalpha()]
    foreign = sum(map(_is_foreign_word, words))
    if foreign < max(2, len(words) // 8):
        return False
    return foreign > sum(word.lower() in FUNCTION_WORDS and len(word) > 1 for word in words)


@by_word
def _is_foreign_word(word: str) -> bool:
    return word[0] > "\u036f" or (folded(word) in _FOREIGN_FUNCTION_WORDS and not word.isupper())
