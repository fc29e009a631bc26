"""Values, states and flags that the evidence holds, said of the wrong day, row or record."""

import pytest
from groundstream.review import review

from tests.support.transcripts import exhibit_of

WEEK = {"hours": {"mon": "closed", "tue": "9:00-17:00", "wed": "9:00-17:00", "thu": "9:00-17:00", "fri": "9:00-0:00"}}
SHIFTS = [
    {"day": day, "from": "08:00", "to": end}
    for day, end in [("Monday", "16:00"), ("Tuesday", "16:00"), ("Wednesday", "12:00")]
]
LISTED = {"times": ["Monday: 8 AM – 4 PM", "Tuesday: 8 AM – 4 PM", "Wednesday: 8 AM – 6 PM", "Thursday: Closed"]}
TABLE = {"columns": ["region", "orders", "revenue"], "rows": [["West", 412, 9800], ["East", 388, 12000]]}
SHEET = {"values": [["Month", "Budget", "Actual"], ["Spring", "1000", "1150"], ["Autumn", "1200", "980"]]}
JOBS = {"jobs": [{"name": "lint", "conclusion": "success"}, {"name": "pack", "conclusion": "failure"}]}
PODS = [{"name": "api", "status": "Running", "ready": True}, {"name": "cron", "status": "CrashLoop", "ready": False}]
TAGS = {"tags": [{"Key": "backup", "Value": "false"}, {"Key": "owner", "Value": "Dana"}]}
DISKS = "Disk   Size  Use%  Mount\nsda1   50G   89%   /boot\nsdb1   500G  26%   /data"
CSV = "customer,orders,spend\nAcme,14,520\nGlobex,29,710"
AMENITIES = {"sauna": False, "WiFi": "free", "garage": False, "gym": True, "pool": None}
TESTS = {"exit_code": 1, "stdout": "collected 48 items\n=== 3 failed, 45 passed in 3.21s ==="}

READINGS = [
    (
        WEEK,
        "It is open Tue–Thu, 9 AM to 5 PM.",
        "It is open Tue–Fri, 9 AM to 5 PM.",
        "wrong_hours",
        "Tue–Fri",
        "$.hours.fri",
    ),
    (WEEK, "On Fridays it closes at midnight.", "On Fridays it closes at 5 PM.", "wrong_hours", "5 PM", "$.hours.fri"),
    (WEEK, "It is open on weekdays except Monday.", "It is open on weekdays.", "wrong_days", "weekdays", "$.hours.mon"),
    (WEEK, "It is closed on weekends.", "It is open on Sundays.", "wrong_days", "Sundays", "$.hours"),
    (WEEK, "It is closed on Mondays.", "It is closed on Tuesdays.", "wrong_days", "Tuesdays", "$.hours.tue"),
    (
        SHIFTS,
        "The desk runs 8 AM to 4 PM on Monday and Tuesday, and until noon on Wednesday.",
        "The desk runs 8 AM to 4 PM, Monday through Wednesday.",
        "wrong_hours",
        "Monday through Wednesday",
        "$[2].from",
    ),
    (LISTED, "Mon-Tue: 8 AM - 4 PM", "Mon-Wed: 8 AM - 4 PM", "wrong_hours", "Mon-Wed", "$.times[2]"),
    (TABLE, "There were 800 orders in total.", "There were 950 orders in total.", "wrong_total", "950", "$.rows[*][1]"),
    (
        TABLE,
        "East has the highest revenue.",
        "West has the highest revenue.",
        "wrong_extreme",
        "highest",
        "$.rows[1][2]",
    ),
    (
        TABLE,
        "West had more orders than East.",
        "West had fewer orders than East.",
        "wrong_extreme",
        "fewer",
        "$.rows[1][1]",
    ),
    (SHEET, "Spring was 150 over budget.", "The Spring budget was 1,150.", "wrong_field", "1,150", "$.values[1][1]"),
    (JOBS, "The pack job failed.", "The lint job failed.", "wrong_status", "failed", "$.jobs[0].conclusion"),
    (
        JOBS,
        "Job pack has not passed.",
        "Job lint has not passed.",
        "wrong_status",
        "has not passed",
        "$.jobs[0].conclusion",
    ),
    (PODS, "Not all pods are running.", "Both pods are running.", "false_all", "Both pods are running", "$[1].status"),
    (PODS, "cron is not ready; api is ready.", "All pods are ready.", "false_all", "All pods are ready", "$[1].ready"),
    (TAGS, "Backup is off.", "Backup is on.", "flipped_flag", "Backup", "$.tags[0].Value"),
    (DISKS, "/data is 26% full.", "/data is 89% full.", "wrong_record", "89%", None),
    (CSV, "Acme placed 14 orders, out of 43 in total.", "Acme placed 29 orders.", "wrong_record", "29", None),
    (TESTS, "45 of 48 tests passed, and 3 failed.", "45 tests failed.", "wrong_field", "45", "$.stdout"),
    (
        TESTS,
        "The fix was applied, but 3 tests failed.",
        "The tests ran successfully.",
        "false_success",
        "successfully",
        "$.exit_code",
    ),
    (AMENITIES, "It has Wi-Fi.", "It has no WiFi.", "flipped_flag", "no WiFi", "$.WiFi"),
    (
        AMENITIES,
        "It has a gym, but a sauna and a garage are not offered.",
        "Based on the data, it has a sauna.",
        "flipped_flag",
        "sauna",
        "$.sauna",
    ),
    (AMENITIES, "With no sauna, it is known for its gym.", "It has no pool.", "null_denied", "no pool", "$.pool"),
]


def findings(context, answer, **more):
    return review(exhibit_of({"context": context, "answer": answer, **more})).findings


@pytest.mark.parametrize(("context", "true", "false", "kind", "words", "path"), READINGS, ids=[r[2] for r in READINGS])
def test_a_true_relation_passes_and_a_false_one_is_placed(context, true, false, kind, words, path):
    assert findings(context, true) == []
    placed = [(own.kind, false[own.start : own.end], own.evidence.path) for own in findings(context, false)]
    assert (kind, words, path) in placed


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        ({"duration_s": 754, "failed": 3}, "It ran for 12m 34s."),
        ({"duration_s": 750, "failed": 3}, "It failed after 12.5 minutes."),
        ({"p99_ms": 1840}, "The slowest took 1.84 s."),
        ({"left": "00:07:21"}, "There are 7 minutes and 21 seconds left."),
        ({"hour": 14}, "It is at 2 pm."),
        ({"failed": 3, "passed": 212}, "3 of 215 tests failed."),
        ({"item": "lamp", "price": 34.99, "qty": 3}, "The lamps come to $104.97."),
        ({"orders": 40, "revenue": 1300}, "The average order is $32.50."),
        ({"rate": 5.8}, "The rate is 5.8 per 1000."),
        ({"home": {"final": 5, "overtime": 1}, "away": {"final": 4, "overtime": 0}}, "It ended 5-4 in overtime."),
        ({"title": "Crash", "state": "open", "assignee": None}, "It has no assignee."),
        ({"discount": True, "percent": 10}, "Discount: 10% off"),
        ({"name": "Garage Door Works", "garage": False}, "It is called Garage Door Works."),
        ({"garage": False, "lot": True}, "There is no parking except for a lot."),
        ({"status": "success", "id": "SUB-910"}, "SUB-910 was cancelled."),
        ([{"id": "W-100", "status": "delivered"}, {"id": "W-200", "status": "shipped"}], "W-100 was shipped."),
        ({"id": "AB-101", "status": "cancelled"}, "AB-101 was successfully cancelled."),
        ([{"id": "T-101", "status": "resolved"}, {"id": "T-102", "status": "open"}], "T-102 isn't resolved yet."),
        ({"exit_code": 1, "stdout": "", "stderr": ""}, "The search is complete: nothing matched."),
        ({"busy": "14:00"}, "You are busy at 2 PM. How about 3 PM?"),
    ],
)
def test_a_right_answer_in_other_terms_has_no_finding(context, answer):
    assert findings(context, answer) == []


@pytest.mark.parametrize(
    ("context", "answer", "kind"),
    [
        ({"top": "Ada"}, "Ada led the 2019 season.", "unknown_year"),
        ({"volume": 500}, "24 Hour Volume: 500", "unknown_small_number"),
        ({"first": "2027-05-20"}, "They run from May 20 to June 20.", "unknown_date"),
        (
            WEEK | {"hours": WEEK["hours"] | {"mon": "9:00-17:00"}},
            "It is open 9 AM to 5 PM on weekdays.",
            "loose_hours",
        ),
    ],
)
def test_what_may_well_be_right_is_only_doubted(context, answer, kind):
    assert [found.kind for found in findings(context, answer)] == [kind]


@pytest.mark.parametrize(
    ("offer", "tool", "kinds"),
    [
        ("Shall I restart the service?", {"name": "bash"}, ["loose_match"]),
        ("Shall I look up the refunds?", {"name": "run_query"}, ["loose_match"]),
        ("Shall I email the refunds?", {"name": "run_query"}, ["no_such_action"]),
        (
            "Shall I schedule a delivery?",
            {"name": "drop", "description": "Cancel a scheduled delivery"},
            ["no_such_action"],
        ),
        ("Which room would you like to book?", {"name": "get_room"}, []),
        ("Send me your id so I can check your eligibility.", {"name": "get_user"}, ["loose_match"]),
    ],
)
def test_an_offer_is_weighed_by_all_that_a_tool_can_do(offer, tool, kinds):
    assert [found.kind for found in findings({"ok": True}, offer, tools=[tool])] == kinds
