"""Each doubt falls on the wrong words, and not on the right ones in the same frame."""

import pytest
from groundstream.findings import DOUBTS, UNSETTLED
from groundstream.review import review
from hypothesis import given

from tests.support.transcripts import answers, assistant, chat, exchange, exhibit_of, json_values, user

INNS = (
    "get_inns",
    {"Heron Inn": "Rating: 4.1\nClose to the harbour", "Kiln House": "Rating: 4.8\nClose to the Abbey"},
    {},
)
PLAN = ("read_plan", "Ada Voss: desk 14, floor 2\nBo Lind: desk 31, floor 5\nCy Marr: desk 47, floor 6", {})
NOTES = ("list_notes", [{"title": "Call with Priya", "by": "Owen"}, {"title": "Tax forms", "by": "Nadia"}], {})
NO_TICKETS = ("search_tickets", "No tickets found.", {"owner": "Ida"})
REFUSED = ("create_task", "Owner not valid.", {"owner": "ida@old.example"})
TAKEN = ("create_task", "Task created.", {"owner": "ida@new.example"})
GONE = ("delete_event", "Event deleted.", {"id": "E-7"})
MACHINES = ("get_machines", "press: running\nkiln 2 stopped at noon", {})
TERMS = ("get_terms", "Returns are accepted for sealed software.", {})
SALES = ("get_price", {"price": 12}, {})

CASES = [
    ("other_records_value", [INNS], "- Name: Kiln House\n- Rating: {}", "4.8", "4.1"),
    ("other_records_value", [PLAN], "Desk {} is for Bo Lind.", "31", "47"),
    ("other_records_word", [NOTES], "The tax forms are by {}.", "Nadia", "Owen"),
    ("refused_value", [REFUSED, TAKEN], "The task belongs to {} now.", "ida@new.example", "ida@old.example"),
    ("displaced_word", [NOTES], "You have a call with {}.", "Priya", "Petra"),
    ("broken_copy", [NOTES], "One is Call with {}.", "Priya", "Nadia"),
    ("loose_quote", [NOTES], 'One is "Tax {}".', "forms", "returns"),
    ("uncounted", [NOTES], "You have {} notes.", "two", "five"),
    ("not_the_only", [NOTES], "Tax forms is {} note.", "a", "your only"),
    ("unproven_extreme", [SALES], "It costs 12, {} price.", "a fair", "its lowest"),
    ("outranked", [INNS], "Heron Inn has the {} rating.", "lowest", "highest"),
    ("misreported_search", [NO_TICKETS], "I couldn't find any tickets for {}.", "Ida", "Ivo"),
    ("found_in_nothing", [NO_TICKETS], "Sorry, {} tickets for Ida.", "there are no", "there are some"),
    ("denied_deed", [GONE], "The event {} cancelled.", "has been", "could not be"),
    ("denied_fact", [TERMS], "Returns are {} for sealed software.", "accepted", "not accepted"),
    ("unseen_failure", [NO_TICKETS], "The search {}.", "was empty", "failed"),
    ("unmatched_deed", [GONE], "I have {}.", "deleted the event", "refunded the deposit"),
    ("other_predicate", [MACHINES], "The kiln is {}.", "stopped", "running"),
]


def checked(calls, answer):
    exchanges = [m for i, (name, result, given) in enumerate(calls) for m in exchange(f"c{i}", name, result, **given)]
    return review(exhibit_of(chat(user("Please see to it."), *exchanges, assistant(answer))))


@pytest.mark.parametrize(("kind", "calls", "frame", "right", "wrong"), CASES)
def test_a_doubt_falls_on_the_wrong_words_alone(kind, calls, frame, right, wrong):
    start = frame.index("{}")
    doubts = [own for own in checked(calls, frame.format(wrong)).doubts if own.kind == kind]
    assert any(own.start < start + len(wrong) and start < own.end for own in doubts)
    assert [own for own in checked(calls, frame.format(right)).doubts if own.strength > 0.4] == []


def test_every_kind_of_doubt_has_a_case():
    assert {kind for kind, *_ in CASES} == DOUBTS - {UNSETTLED}


def test_a_mixup_cites_the_line_of_the_record_that_is_meant():
    (doubt,) = checked([INNS], "- Name: Kiln House\n- Rating: 4.1").doubts
    assert (doubt.fact.path, doubt.fact.value) == ("$['Kiln House']", "Rating: 4.8")


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ("a.ts(1): error X1\nb.ts(9): error X2\nb.ts(12): error X3", "There are three errors."),
        ("NAME   RESTARTS\nweb    14\ndb     0", "The web pod has restarted 14 times."),
        ([{"id": 1, "kind": "bug"}, {"id": 2, "kind": "bug"}, {"id": 7, "kind": "chore"}], "Two reports are bugs."),
    ],
)
def test_a_count_that_lines_or_a_column_give_is_not_doubted(result, answer):
    found = checked([("bash", result, {})], answer)
    assert (found.findings, [own for own in found.doubts if own.strength > 0.3]) == ([], [])


@given(result=json_values, answer=answers)
def test_doubts_lie_in_the_answer_and_no_check_fails(result, answer):
    exhibit = exhibit_of(chat(user("Well?"), *exchange("c", "update_thing", result, of=result), assistant(answer)))
    if exhibit.answer.words:
        found = review(exhibit)
        assert found.failures == {}
        assert all(0 <= own.start < own.end <= len(answer) and 0 < own.strength <= 1 for own in found.doubts)
