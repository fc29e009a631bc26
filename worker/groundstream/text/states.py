"""Closed sets of states, of which a thing has one at a time. Words joined by `/` mean the same."""

from groundstream.text.words import stem

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
MONTHS = "january february march april may june july august september october november december".split()

_SETS = (
    "pending/awaiting/unshipped shipped/dispatched/transit delivered cancelled/canceled returned",
    "pending/queued/waiting approved/accepted/granted rejected/declined/denied",
    "pending/queued/waiting running/progress completed/finished/done/succeeded/passed failed/crashed "
    "cancelled/canceled",
    "delayed/late punctual cancelled/canceled landed boarding diverted",
    "open closed/resolved merged",
    "paid unpaid/overdue/outstanding refunded",
    "active/enabled inactive/disabled suspended expired",
    "online offline",
    "sunny/clear cloudy/overcast/clouds rain/rainy/raining/showers/drizzle snow/snowy/snowing fog/foggy/mist",
    "light/slight moderate heavy/severe",
    "low medium/moderate high critical",
    "small medium large",
    "red orange yellow green blue purple pink brown black white grey/gray",
    "positive neutral negative",
    "daily weekly monthly quarterly yearly/annual/annually",
    "economy business",
    "male female",
    "public private",
)

# For each set, each of its words' stems with the first spelling of that state.
STATE_SETS: list[dict[str, str]] = [
    {stem(word): state.split("/")[0] for state in states.split() for word in state.split("/")} for states in _SETS
]
# States that take two words.
STATE_PHRASES = {("on", "time"): stem("punctual"), ("on", "schedul"): stem("punctual")}
