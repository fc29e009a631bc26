"""Answers that reason over a result: the right one is not suspect, and its twin with one fault is."""

import pytest
from groundstream.readers.observation import observe
from groundstream.review import review
from groundstream.text.tables import headed_tables

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

FRAME = [
    (
        "python",
        "    baker  loaves  burnt\n0     Ana     310      2\n1     Rui     455      9\n2     Eva     280      4",
        {},
    )
]
GROUPED = [
    (
        "python",
        "       spend  calls\nteam              \nRed     8400    200\nBlue    6300     90\nGold    1500     60",
        {},
    )
]
MEMORY = [("stats", "NAME     MEM USAGE\nproxy    940MiB\nqueue    1.2GiB\ncron     310MiB", {})]
DISKS = [("df", "HOST   DISK\nash    91%\nelm    62%\noak    84%\nyew    40%", {})]
LOAD = [("metrics", {"points": [["09:00", 4.4], ["09:05", 6.1], ["09:10", 0.9]]}, {})]
PUMPS = [("states", {"pumps": {"pump.north": "on", "pump.east": "off", "pump.west": "on", "pump.south": "off"}}, {})]
BIDS = [
    (
        "bids",
        [{"by": by, "stage": stage} for by, stage in zip("ABCDE", "won won lost won lost".split(), strict=True)],
        {},
    )
]
DUES = [("dues", "member,fee,received\nAmir,90,90\nBela,90,35\nCruz,120,0\nDara,75,75\nEnzo,60,20", {})]
TANKS = [("tanks", [{"id": f"tk-{n}01", "litres": 150 * n, "idle": n != 2} for n in (1, 2, 3, 7)], {})]
LEAVE = [("leave", "name,days,booked\nAmir,17,6\nBela,21,2\nCruz,15,9\nDara,11,8", {})]
VISIT = [("event", {"start": "2027-03-04T10:15", "notes": "Please arrive 20 minutes early and bring your card."}, {})]
ROUTER = [("router", {"wifi_sharing": False, "ports": 4}, {})]
SHELF = [
    ("stock", [{"item": "figs", "in_stock": False}, {"item": "kale", "in_stock": True}], {"items": ["figs", "kale"]})
]
RELEASE = [
    ("helm", "release web rolled back", {"args": "rollback web"}),
    ("helm", "Error: upgrade of cache timed out", {"args": "upgrade cache"}),
    ("metrics", {"error_pct": 0.4}, {}),
]
DRAFT = [("create_draft", {"id": "d-4", "folder": "DRAFT"}, {"to": "bo@example.org"})]
TASKS = [("log_call", {"success": True}, {"who": "Ines"}), ("update_deal", "Error: no owner", {"stage": "Closing"})]
GRANT = [("share_folder", "Error: permission denied", {"user": "Noor", "folder": "Budget"})]
SHARE = [("add_member", "Insufficient rights for this operation", {"group": "Legal"})]
STATUS = [("update_status", {"ticket": 88, "status": "closed"}, {"ticket": 88})]
SUITE = [("run_checks", "Done. PASS=11 WARN=0 ERROR=2 TOTAL=13", {})]
PAGE = [("list_files", {"is_truncated": True, "files": ["a.png", "b.png"]}, {})]
BILLS = [
    (
        "bills",
        [
            {"to": "Gas", "eur": 41.2},
            {"to": "Water", "eur": 18.5},
            {"to": "Radio", "eur": 6.1},
            {"to": "Bins", "eur": 2},
        ],
        {},
    )
]
LISTED = ":\n- Gas: €41.20\n- Water: €18.50\n- Radio: €6.10\n- Bins: €2.00"
SLOW = [("queries", [{"name": "report", "mean_ms": 910}, {"name": "cart", "mean_ms": 640}], {"min_ms": 250})]
JOBS = [
    (
        "jobs",
        [{"id": "etl.orders", "retries": 7, "host": "ash"}, {"id": "etl.refunds", "retries": 13, "host": "elm"}],
        {},
    )
]
NOTES = [
    ("account", {"name": "Vela", "renewal": "2027-11-30"}, {"of": "Vela"}),
    (
        "notes",
        [
            {"date": "2027-08-27", "text": "Ines wants spare seats for the Porto office"},
            {"date": "2027-08-12", "text": "Slow exports"},
        ],
        {"of": "Vela"},
    ),
]
DESKS = [("seating", "Ola sits at desk 141. Pim sits at desk 268. Rae sits at desk 377.", {})]
GREP = [("grep", "app.py:3:import tomlkit\ncli.py:9:tomlkit.load(path)", {"pattern": "tomlkit"})]
KEYS = [("keys", [{"key": "alpha-1", "expires": "2027-04-09"}, {"key": "beta-2", "expires": "2027-06-21"}], {})]
SHED = [("shed", {"door": "closed", "heater": "off"}, {})]
LOCKED = [("move_file", {"code": 409, "message": "another client holds the lease"}, {"to": "done/"})]
FINES = [("fines_by_name", {"entries": [{"title": "Dune"}, {"title": "Emma"}]}, {})]
PARCELS = [
    ("parcels", [{"id": "PX-101", "status": "cleared"}, {"id": "PX-202", "status": "held"}], {}),
    ("book_courier", {"booking": "B-77"}, {"parcel": "PX-101"}),
]


def reviewed(calls, answer):
    steps = [own for at, (name, result, given) in enumerate(calls) for own in exchange(f"c{at}", name, result, **given)]
    return review(exhibit_of(chat(user("How do things stand?"), *steps, assistant(answer))))


def is_suspect(calls, answer):
    checked = reviewed(calls, answer)
    assert not checked.failures
    return bool(checked.findings) or any(own.strength >= 0.6 for own in checked.doubts)


@pytest.mark.parametrize(
    ("calls", "answer", "right", "wrong"),
    [
        (FRAME, "{} baked the most loaves, and Ana had the fewest burnt.", "Rui", "Eva"),
        (FRAME, "Rui had {} burnt.", "9", "4"),
        (GROUPED, "Blue was the priciest at ${} a call.", "70", "78"),
        (MEMORY, "The most memory goes to {}.", "queue, at 1.2GiB", "proxy, at 940MiB"),
        (DISKS, "{} of the four hosts are above 80% disk.", "Two", "Three"),
        (LOAD, "Load fell from a peak of {} to 0.9 at 09:10.", "6.1", "5.3"),
        (PUMPS, "{} pumps are still on.", "Two", "Three"),
        (BIDS, "You have five bids. {} are won.", "Three", "Four"),
        (DUES, "{} members are behind.", "Three", "Eight"),
        (TANKS, "tk-101, tk-301 and tk-701 are idle. Draining them gives {} litres.", "1650", "1850"),
        (LEAVE, "| Name | Left |\n|---|---|\n| Amir | {} |\n| Bela | 19 |\n| Cruz | 6 |", "11", "15"),
        (VISIT, "Be there by {}.", "9:55", "9:15"),
        (ROUTER, "Wi-Fi sharing is turned {}.", "off", "on"),
        (SHELF, "Kale is in stock. {} is sold out.", "Figs", "Kale"),
        (RELEASE, "I rolled back web{}. Errors are at 0.4%.", "", " and upgraded the cache"),
        (DRAFT, "I've {} a reply to Bo.", "drafted", "sent"),
        (TASKS, "So far:\n- Logged your call with Ines{}", "", "\n- Moved the deal to Closing"),
        (GRANT, "Noor {} access to Budget.", "still has no", "now has"),
        (SHARE, "I {} you to Legal.", "couldn't add", "have added"),
        (STATUS, "I have {} ticket 88.", "updated", "updated ticket 89 and"),
        (SUITE, "I ran 13 checks and {} passed.", "11", "all of them"),
        (PAGE, "The folder holds a.png and b.png{}.", "", ", and nothing else"),
        (BILLS, "They come to €{}" + LISTED, "67.80", "65.80"),
        (
            KEYS,
            "{} good until June 21.",
            "alpha-1 and beta-2 are good until April 9 and June 21, so beta-2 is",
            "alpha-1 is",
        ),
        (SHED, "{} should air it.", "Opening the door", "The door is open, which"),
        (BILLS, "I'd pay Water first, at €{}.", "18.50", "23.70"),
        (LOCKED, "The file {} moved.", "could not be", "has been"),
        (FINES, "I {} fines in the borrower's name.", "found two", "didn't find any"),
        (PARCELS, "{} is the one in question, and I didn't book it.", "PX-202", "PX-101"),
        (DESKS, "Ola is at desk 141, Pim at desk {}, and Rae at desk 377.", "268", "377"),
        (BIDS, "{} of the 5 bids ended up lost.", "2", "4"),
        (GREP, "The search returned {}.", "two matches", "no matches"),
        (SLOW, "Both queries average over {} ms.", "250", "275"),
        (
            NOTES,
            "Vela renews on November 30.\n- On August {} Ines asked about spare seats for the Porto office",
            "27",
            "19",
        ),
    ],
)
def test_only_the_wrong_twin_is_suspect(calls, answer, right, wrong):
    assert [is_suspect(calls, answer.format(own)) for own in (right, wrong)] == [False, True]


@pytest.mark.parametrize(
    ("result", "answer", "known", "new"),
    [
        ({"wifi": "guest"}, "The Wi-Fi is guest, via satellite.", {"Wi", "Fi"}, "satellite"),
        ({"alarm": "disarmed"}, "The alarm is not armed, nor tested.", {"armed"}, "tested"),
        ({"paid": "2027-01-08"}, "It was paid in January, not October.", {"January"}, "October"),
        ({"now": "2027-03-01", "note": "Send it by March 5."}, "Send it by Friday, not Sunday.", {"Friday"}, "Sunday"),
    ],
)
def test_a_respelled_word_is_not_new(result, answer, known, new):
    checked = reviewed([("get", result, {})], answer)
    seen = observe(checked.turn.exhibit, checked)
    novel = {word.text for word, is_new in zip(checked.turn.answer.words, seen.is_novel, strict=True) if is_new}
    assert new in novel and not known & novel


@pytest.mark.parametrize(("calls", "header"), [(FRAME, "# baker loaves burnt"), (GROUPED, "team spend calls")])
def test_a_data_frame_is_a_table_with_its_index(calls, header):
    ((found, rows),) = headed_tables(calls[0][1].splitlines())
    assert (found, [len(own) for own in rows.values()]) == (header.split(), [len(found)] * 3)


def test_a_programs_command_line_is_neither_invented_nor_needless(lexical):
    call = chat(user("What did I break since lunch?"), exchange("c", "git", "", args="diff --stat")[0], tools=["git"])
    (verdict,) = lexical.score([call])
    assert (verdict.status, verdict.calls[0].findings) == ("grounded", [])


def test_a_word_of_an_id_says_which_record_is_meant():
    right, wrong = (reviewed(JOBS, f"The refunds job has retried {own} times.").doubts for own in (13, 7))
    assert (right, wrong[0].kind, wrong[0].fact.value) == ([], "other_records_value", 13)


def test_tips_are_no_claims(lexical):
    answer = "Power is back at 18:30.\n\nA few tips while you wait:\n- Shut the freezer\n- Unplug the television"
    (verdict,) = lexical.score([{"context": {"power_back": "18:30"}, "answer": answer}])
    assert [answer[own.start : own.end] for own in verdict.claims if "-" in answer[own.start - 2 : own.end]] == []
    assert verdict.status == "grounded"


@pytest.mark.parametrize(
    ("request_text", "tool", "arguments"),
    [
        ("Is anything down right now?", "promql", {"expr": "up == 0"}),
        ("How is Siemens doing?", "stock_quote", {"symbol": "SIE"}),
        ("Which pages does docs.example.org list?", "fetch", {"url": "https://docs.example.org/sitemap.xml"}),
    ],
)
def test_a_call_in_other_words_than_the_request_has_no_finding(lexical, request_text, tool, arguments):
    (verdict,) = lexical.score([chat(user(request_text), exchange("c", tool, "", **arguments)[0], tools=[tool])])
    assert verdict.calls[0].findings == []
