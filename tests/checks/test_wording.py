"""Errors in words and not in figures: names, copied text, denials, roles, lists and files."""

import pytest
from groundstream.readers.observation import observe
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

POLICY = "Refunds are given within 30 days of purchase. Opened software is not refundable. Gift cards never expire."
TICKET = {"assignee": {"name": "Hana Sato"}, "reporter": {"name": "Diego Ruiz"}}
TRIP = {"from": "Paris", "to": "Lyon", "dep": "07:56", "arr": "09:54"}
GENRES = {"genres": ["Drama", "Comedy", "Horror"]}
LAPTOPS = [{"name": "Aero", "price": 1299, "weight_kg": 1.2}, {"name": "Titan", "price": 1899, "weight_kg": 2.4}]
GAME = {"home": {"team": "Otters", "score": 2}, "away": {"team": "Herons", "score": 3}}
CONFIG = "server:\n  port: 8443\n  tls: true\ndatabase:\n  port: 5432\n  pool: 20"
GREP = "app/main.py:14:from app.config import parse_config"
NOTE = {"note": "Planned maintenance on compute resources in the west wing tonight."}
LISTED = "There are three genres:\n- Drama\n- Comedy\n- Horror"

# The result, a true answer, the words to change in it and their replacement, and the finding with its words.
READINGS = [
    ({"author": "Mira Okafor"}, "It is by Mira Okafor.", "Okafor", "Jensen", "other_name", "Jensen"),
    ("Staff meet in Room Cedar.", "Go to Room Cedar.", "Cedar", "Maple", "other_name", "Maple"),
    (NOTE, "Expect maintenance on compute resources in the west wing.", "west", "east", "misquote", "east"),
    (NOTE, 'It says "Planned maintenance on compute resources".', "compute", "storage", "misquote", "storage"),
    (POLICY, "Opened software isn't refundable.", "isn't", "is", "flipped_claim", "Opened software is refundable"),
    (POLICY, "You have a refund within 30 days.", "days", "weeks", "wrong_unit", "weeks"),
    (TICKET, "It is assigned to Hana Sato.", "Hana Sato", "Diego Ruiz", "wrong_name", "Diego Ruiz"),
    (TRIP, "It runs from Paris to Lyon.", "Paris to Lyon", "Lyon to Paris", "wrong_field", "Lyon to Paris"),
    ({"old": 22, "new": 19}, "It went from 22 to 19.", "22 to 19", "19 to 22", "wrong_field", "19 to 22"),
    (GENRES, LISTED, "Horror", "Western", "other_name", "Western"),
    (GENRES, LISTED, "Horror", "Horror\n- Western", "extra_item", "Western"),
    (GENRES | {"tags": ["a", "b"]}, LISTED, "three genres", "five kinds", "wrong_count", "five"),
    (LAPTOPS, "The Aero is cheaper than the Titan.", "cheaper", "heavier", "wrong_extreme", "heavier"),
    (LAPTOPS, "The Aero is the lightest.", "Aero", "Titan", "wrong_extreme", "lightest"),
    (GAME, "The Otters lost to the Herons.", "lost to", "beat", "wrong_extreme", "beat"),
    (CONFIG, "TLS is enabled.", "enabled", "disabled", "flipped_flag", "TLS is disabled"),
    (CONFIG, "The server is on port 8443.", "8443", "5432", "wrong_record", "5432"),
    (GREP, "It is imported in `app/main.py`.", "main", "views", "unknown_id", "views.py"),
    (GREP, "It imports `parse_config`.", "parse_config", "load_settings", "unknown_term", "load_settings"),
    ({"stdout": "Found 1 error"}, "It found one error.", "one error", "no errors", "false_success", "no errors"),
    ({"temp_c": -3.5}, "It is 3.5 °C below zero.", " below zero", "", "wrong_direction", "3.5"),
    ({"unrealized_pl": -135}, "You are down $135.", "down", "up", "wrong_direction", "up"),
    (
        [{"test": "LDL", "flag": "high"}, {"test": "TSH", "flag": "low"}],
        "LDL is high.",
        "high",
        "low",
        "wrong_status",
        "low",
    ),
]


def findings(result, answer, tool="look_up"):
    found = review(exhibit_of(chat(user("Go on."), *exchange("1", tool, result), assistant(answer)))).findings
    return [(own.kind, answer[own.start : own.end]) for own in found]


@pytest.mark.parametrize(("result", "true", "old", "new", "kind", "words"), READINGS, ids=[r[3] for r in READINGS])
def test_a_true_wording_passes_and_a_changed_one_is_placed(result, true, old, new, kind, words):
    assert findings(result, true) == []
    assert (kind, words) in findings(result, true.replace(old, new))


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ("director: Ada Roll\ncast: Kim Lund\ncast: Max Krab", "It is by Ada Roll with Kim Lund and Max Krab."),
        ({"firm": "Acme Corp"}, "It is Acme Corporation."),
        (TRIP, "For the return from Lyon to Paris, search again."),
        ([{"start": "10:00", "end": "11:30"}, {"start": "15:00", "end": "16:00"}], "It is quiet from 11:30 to 15:00."),
        (GENRES, "- Drama\n- Comedy\n- Total: three"),
        (POLICY, "Unless it is faulty, opened software is not refundable."),
        (GREP, "You could move it to `settings.py`. It runs on Node.js."),
        ("-rw-r--r--  18432 Feb  2 a.txt\n-rw-r--r--  2048 Jan 28 b.txt", "b.txt is 2 KB, and a.txt is from Feb 2."),
    ],
)
def test_a_right_answer_in_other_words_has_no_finding(result, answer):
    assert findings(result, answer) == []


def test_an_action_is_falsely_denied_only_where_its_own_call_shows_no_setback():
    answer = "The team has not been notified."
    assert findings({"status": "sent"}, answer, "notify_team") == [("false_failure", "has not been notified")]
    assert findings({"status": "queued"}, answer, "notify_team") == []
    assert findings({"team": "ops"}, answer, "get_notified_team") == []


def test_a_line_of_text_is_cited_whole_and_with_no_path():
    (found,) = review(exhibit_of({"context": CONFIG, "answer": "TLS is disabled."})).findings
    assert (found.evidence.path, found.evidence.value) == (None, "tls: true")


def test_a_possible_synonym_and_a_sentences_mood_are_features_and_not_findings():
    answer = "Planned work on compute resources is due. Remember that. This should help."
    exhibit = exhibit_of({"context": NOTE, "answer": answer})
    seen = observe(exhibit, review(exhibit))
    assert seen.findings == []
    marked = {
        name: " ".join(
            word.text for word, is_set in zip(exhibit.answer.words, seen.columns[name], strict=True) if is_set
        )
        for name in ("reworded", "advice", "commentary")
    }
    assert marked == {"reworded": "work", "advice": "Remember that", "commentary": "This should help"}


@pytest.mark.parametrize(("key", "answer"), [("price", "It costs $223.50."), ("cost", "It is priced at $223.50.")])
def test_another_word_for_a_price_points_at_its_field(key, answer):
    (finding,) = review(exhibit_of({"context": {key: 214.5, "stock": 190}, "answer": answer})).findings
    assert finding.evidence.path == f"$.{key}"
