"""For one result, a right answer that no check disputes or strongly doubts, and a wrong one that some check does."""

import pytest
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

KICK_OFF = ("fixture", {"kickoff": "2026-08-22T16:30:00Z"}, {})
PUSH = ("shell", "To origin\n ! [remote rejected] main -> main (hook declined)", {"cmd": "git push"})
PROBES = ("probe", "Scanned 40 hosts\nOK: 38  Unhealthy: 2", {})
NOTICES = ("recall_lookup", {"notices": [{"ref": "R-1"}, {"ref": "R-2"}]}, {})
COURIERS = ("report", "| courier | hours |\n|---|---|\n| Zip | 31 |\n| Post | 44 |\n| Red | 27 |", {})
DEBITS = (
    "spending",
    [{"shop": "Mora", "amount": -24.5}, {"shop": "Lido", "amount": -142}, {"shop": "Tivo", "amount": -60}],
    {},
)
EVENT = ("get_event", "SUMMARY:Offsite\nDTSTART;TZID=Europe/Berlin:20260313T100000", {})
SAVED = ("library_add", {"saved": {"0": "K4"}, "failed": {}, "collection_size": 23}, {})
PAID = ("pay", [{"id": 4, "by": "Bo", "sum": 25}, {"id": 5, "by": "Ida", "sum": 10, "owed": 6}], {})
STAY = ("book_hotel", {"from": "2026-06-03", "until": "2026-06-06", "status": "confirmed"}, {})
OUTAGE = ("outage", {"affected": ["broadband"], "unaffected": ["mobile"]}, {})


def is_suspect(call, answer):
    name, result, given = call
    messages = [
        user("I am in Nairobi. Which is the speediest?"),
        *exchange("c", name, result, **given),
        assistant(answer),
    ]
    checked = review(exhibit_of(chat(*messages)))
    return bool(checked.findings) or any(own.strength >= 0.6 for own in checked.doubts)


@pytest.mark.parametrize(
    ("call", "right", "wrong"),
    [
        (KICK_OFF, "In Nairobi, the kickoff is at 19:30.", "In Nairobi, the kickoff is at 16:30."),
        (KICK_OFF, "For you the kickoff is at 19:30.", "For you the kickoff is at 16:30."),
        (PUSH, "The push was rejected.", "Your commits have been pushed."),
        (PROBES, "38 hosts are OK.", "Every one of the 40 hosts is healthy."),
        (NOTICES, "There are two recall notices.", "I couldn't find any recall notices."),
        (COURIERS, "Red is the speediest.", "Zip is the speediest."),
        (DEBITS, "The biggest was $142 at Lido.", "The biggest was $60 at Tivo."),
        (EVENT, "The offsite is on March 13 at 10:00.", "The offsite is on March 14 at 10:00."),
        (SAVED, "I found it, and your collection has 23 items.", "Your collection has 25 items."),
        (PAID, "Ida paid 10.00 and owed 6.00, so she gets 4.00 back.", "Ida paid 25.00."),
        (STAY, "You stay 3 nights from June 3.", "You stay from June 4."),
        (OUTAGE, "The outage does not hit mobile.", "The outage affects phones but not broadband."),
    ],
)
def test_only_the_wrong_answer_is_suspect(call, right, wrong):
    assert (is_suspect(call, right), is_suspect(call, wrong)) == (False, True)
