"""Verbs for what agents do, and which of them one tool can serve."""

from groundstream.text.words import split_identifier, stem, stem_set

LOOK_UP = stem_set(
    "get find search look lookup check fetch retrieve show provide give list view pull display review verify read "
    "query explore browse locate obtain identify recommend suggest gather research investigate return see include "
    "dig scan"
)
# Verbs that one tool can serve. A verb may stand in several.
ACTIONS = [
    stem_set(verbs)
    for verbs in (
        "send email mail message text notify forward sms resend deliver share contact",
        "book reserve buy purchase order rebook checkout place secure hold reservation booking",
        "cancel cancellation void revoke terminate refund unsubscribe close",
        "update change modify modification edit adjust upgrade downgrade switch reschedule rebook amend correct move "
        "append assign reassign add remove apply set replace extend rename reset exchange swap",
        "create make generate add open file submit register start issue build compose log raise set initiate",
        "delete remove erase clear drop cancel",
        "pay charge bill refund transfer payment reimburse credit",
        "issue send offer grant give refund compensate",
        "transfer escalate connect handoff route put",
        "schedule remind reminder calendar arrange plan alert",
        "save store export download archive write",
        "post publish tweet share upload",
        "send post reply respond message invite",
        "calculate compute estimate convert calculation",
        "track monitor watch alert subscribe",
        "analyze analyse analysis assess evaluate",
        "enable disable activate deactivate turn toggle",
        "suspend freeze lock block pause",
        "resume unfreeze unlock unblock reactivate restore reinstate unsuspend",
        "top refuel recharge refill reload",
        "run rerun execute trigger launch restart deploy",
    )
]
SENDS = ACTIONS[0]
# A tool whose name has only these can look into any matter.
_LOOKS_ANYWHERE = frozenset(
    "web internet search google grep rg glob find read view open cat ls list fetch "
    "file files dir directory url page".split()
)
DOES_ANYTHING = frozenset(
    "bash sh shell terminal command cmd exec python code interpreter repl script computer browser http sql".split()
)
# The parameter that takes a command line.
COMMAND_KEYS = frozenset("args argv cmd command subcommand commandline".split())
# An agent does these by thinking or talking.
IN_WORDS = stem_set(
    "note notice mention explain describe summarize summarise compile analyze analyse calculate compute determine "
    "compare consider assume understand learn realize decide select choose pick use try attempt encounter receive "
    "complete finish confirm extract filter sort count convert need want ask discover observe examine inspect access "
    "visit navigate follow misunderstand miss overlook interpret estimate expect prepare draft outline highlight "
    "present collect scrape load click scroll reach exhaust finalize handle address answer process base "
    "perform resolve help accomplish compose take call proceed demonstrate"
)
_IRREGULAR = {
    past: base
    for forms in "send/sent pay/paid make/made write/wrote/written build/built freeze/froze/frozen run/ran "
    "take/took/taken give/gave/given".split()
    for base, *pasts in [forms.split("/")]
    for past in pasts
}


def base_stem(verb: str) -> str:
    return stem(_IRREGULAR.get(verb.lower(), verb))


def looks_anywhere(tool: str) -> bool:
    return _LOOKS_ANYWHERE.issuperset(split_identifier(tool[:200]) or [""])
