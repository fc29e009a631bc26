"""Closed sets of states, of which a thing has one at a time. Words joined by `/` mean the same."""

from groundstream.text.words import stem, stem_set

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
MONTHS = "january february march april may june july august september october november december".split()

# What the `status` of an order, request or job can be.
_STATUSES = (
    "pending/awaiting/unshipped shipped/dispatched/transit delivered cancelled/canceled returned",
    "pending/queued/waiting approved/accepted/granted rejected/declined/denied",
    "pending/queued/waiting running/progress completed/finished/done/succeeded/passed/success/successful "
    "failed/crashed/failure cancelled/canceled skipped",
    "delayed/late punctual cancelled/canceled landed boarding diverted",
    "open closed/resolved merged",
    "paid unpaid/overdue/outstanding refunded",
    "active/enabled inactive/disabled suspended/blocked/frozen expired",
    "online offline",
    "running stopped/terminated/exited",
    "low medium/moderate/normal high/elevated critical",
)
_QUALITIES = (
    "sunny/clear cloudy/overcast/clouds rain/rainy/raining/showers/drizzle snow/snowy/snowing fog/foggy/mist",
    "light/slight moderate heavy/severe",
    "small medium large",
    "red orange yellow green blue purple pink brown black white grey/gray",
    "positive neutral negative",
    "daily weekly monthly quarterly yearly/annual/annually",
    "economy business",
    "male female",
    "public private",
    "fixed variable/adjustable/floating",
    "provisional/temporary permanent",
    "locked unlocked jammed",
    "bought/buy sold/sell",
    "checking/chequing savings",
    "window aisle middle",
    "bronze silver gold platinum",
    "visa mastercard amex",
    "north south east west northeast northwest southeast southwest",
    "upstairs downstairs",
    "desktop mobile tablet",
    "bus tram ferry subway/metro",
    "mild moderate severe",
    "easy moderate hard/difficult",
    "accepted tentative declined",
)

# For each set, each of its words' stems with the first spelling of that state.
STATE_SETS: list[dict[str, str]] = [
    {stem(word): state.split("/")[0] for state in states.split() for word in state.split("/")}
    for states in (*_STATUSES, *_QUALITIES)
]
STATUS_SETS = STATE_SETS[: len(_STATUSES)]
# An order that is delivered was shipped too, and a job that failed has finished.
PASSED_THROUGH = stem_set(
    "pending awaiting queued waiting shipped dispatched transit delivered running progress completed finished done "
    "open accepted boarding delayed late closed resolved paid returned active"
)
# These name a state only as participles: `a return` and `for shipping` name none.
ACTIONS = stem_set("return refund cancel ship deliver dispatch expire block lock buy sell")
# After these, a state is only wished for or supposed.
IRREAL = stem_set("if once when until unless will would can could may might be should to before or")
# States that take two words.
STATE_PHRASES = {("on", "time"): stem("punctual"), ("on", "schedul"): stem("punctual")}
