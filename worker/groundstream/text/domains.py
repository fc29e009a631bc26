"""The fields that tools work in. A tool for `events` also serves an offer about a meeting, in other words."""

from dataclasses import dataclass

from groundstream.text.words import stem_set


@dataclass(frozen=True, slots=True)
class Domain:
    # One of these in a tool's name places it here.
    marks: frozenset[str]
    things: frozenset[str]
    # What a tool that changes something here may be said to do.
    verbs: frozenset[str]


def _domain(marks: str, things: str, verbs: str = "") -> Domain:
    return Domain(stem_set(marks), stem_set(f"{marks} {things}"), stem_set(verbs))


CODE = _domain(
    "file files directory dir grep glob patch editor edit repo",
    "code function class method module import variable bug config test caller failure error log source line comment",
    "fix refactor implement rename update change modify add remove delete replace create write clean revert apply make "
    "move extract correct set",
)
DOMAINS = (
    CODE,
    _domain(
        "calendar event meeting appointment freebusy",
        "schedule agenda availability slot call invite invitation reminder morning afternoon evening",
        "book schedule set put block invite add move reschedule arrange hold reserve",
    ),
    _domain("mail email inbox gmail outlook", "message thread reply attachment sender"),
    _domain("slack chat channel", "message thread team conversation"),
    _domain("weather forecast", "temperature rain wind snow humidity conditions outlook"),
    _domain(
        "ticket issue jira",
        "bug case task request incident comment",
        "file raise log assign reassign escalate comment",
    ),
    _domain("quote ticker position portfolio trade", "stock share price holding", "buy sell trade"),
    _domain(
        "order cart shipment",
        "purchase delivery package parcel item shipping tracking share",
        "buy sell reorder purchase",
    ),
    _domain("product catalog catalogue inventory", "item variant version model size color colour style stock price"),
    _domain("flight itinerary", "trip ticket fare seat connection departure route leg"),
    _domain("reservation booking", "trip stay ticket itinerary seat room table"),
    _domain("hotel lodging", "room stay accommodation"),
    _domain("transaction invoice payment balance billing", "charge bill statement spending receipt account"),
    _domain("contact customer crm", "client lead account profile phone address"),
    _domain("document doc wiki knowledge kb", "article page guide policy documentation manual note"),
    _domain("route directions map", "traffic distance drive way commute"),
    _domain("thermostat light device", "heating temperature lamp", "turn dim raise lower switch set"),
    _domain("pod deployment cluster kubectl container", "service log replica node rollout", "scale restart roll"),
)
