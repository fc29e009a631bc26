"""Words that state the opposite of each other."""

from groundstream.text.words import stem

_PAIRS = """true/false yes/no enabled/disabled active/inactive available/unavailable valid/invalid open/closed
online/offline approved/rejected accepted/declined successful/unsuccessful success/failure succeeded/failed
passed/failed completed/pending confirmed/cancelled paid/unpaid verified/unverified public/private positive/negative
high/low higher/lower highest/lowest increase/decrease increased/decreased increasing/decreasing rose/fell
gain/loss won/lost win/loss buy/sell bullish/bearish male/female sunny/rainy clear/cloudy hot/cold warm/cool
north/south east/west minimum/maximum included/excluded eligible/ineligible safe/unsafe correct/incorrect
strong/weak good/poor easy/hard locked/unlocked connected/disconnected allowed/forbidden early/late
major/minor left/right inbound/outbound import/export profit/deficit
best/worst fast/slow large/small long/short cheap/expensive rising/falling morning/evening summer/winter
indoor/outdoor required/optional sufficient/insufficient expand/reduce first/last"""

OPPOSITES: dict[str, str] = {
    word: other for pair in _PAIRS.split() for word, other in (pair.split("/"), pair.split("/")[::-1])
}
OPPOSITE_STEMS: dict[str, str] = {stem(word): stem(other) for word, other in OPPOSITES.items()}
