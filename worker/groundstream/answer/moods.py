"""Sentences that are worded freely even in a right answer, since they report no result."""

import re

_ADVICE = re.compile(
    r"\W*(?:(?:Please|Just|Simply|Always|And|So|Also|However),? )?(?i:make sure|be sure|remember|ensure|consider"
    r"|consult|click|keep|check|visit|try|use|stay|avoid|don['’]t|do not|never|you (?:can|could|may|might|should|would)"
    r"|it(?: is|['’]s| would be| might be| may be) (?:\w+ ){0,2}(?:advis\w+|recommended|important|best|wise|good idea)"
    r"|(?:I|we)(?: would|['’]d)? (?:recommend|suggest|advise))\b"
)
_COMMENTARY = re.compile(
    r"\W*(?:(?:Please|Do) note|Note\b|Keep in mind|Here (?:is|are)|Here['’]s|Th(?:is|ese|at) (?:\w+ ){0,3}"
    r"(?:should|can|could|may|might|means?|suggests?|indicates?|provides?|represents?|reflects?|shows?|gives?)\b"
    r"|These are|This is)"
)

MOODS = {"advice": _ADVICE.match, "commentary": _COMMENTARY.match}
