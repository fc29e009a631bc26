"""The report of a real run, opened from its file in Chromium."""

from groundstream.report.page import render
from groundstream.report.summary import Summary

from tests.monitor.conftest import browser  # noqa: F401
from tests.support.commands import json_lines, run
from tests.support.transcripts import RIGHT, WRONG, chat, exchange, user

MARKUP = "</p><script>document.title='run'</script><img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"


def texts(window, selector):
    return [own.get_attribute("textContent") for own in window.find_elements("css selector", selector)]


def test_the_report_shows_rates_and_the_contradicted_field_and_users_text_stays_text(tmp_path, browser):  # noqa: F811
    hostile = WRONG | {"id": MARKUP, "agent": MARKUP, "query": MARKUP, "answer": f"🎉 {WRONG['answer']} {MARKUP}"}
    invented = chat(user("Look up my flight."), exchange("c", "look_up", "", flight_id="UA482")[0], agent="travel")
    rows = [hostile, invented, *[RIGHT | {"agent": "travel"}] * 2, {"answer": "It costs $5.", "agent": "travel"}]
    page = tmp_path / "report.html"
    flags = ["--profile", "lexical", "--report", page, "--fail-above", "10%"]
    assert run("score", "-", *flags, stdin=json_lines(rows) + b"{oops").returncode == 3
    browser.set_window_size(400, 900)
    browser.get(page.as_uri())
    assert texts(browser, "#totals b, #gate b") == ["40.0%", "20.0%", "40.0%", "Failed."]
    assert texts(browser, "#agents tbody :is(th, b)") == ["travel", "25.0%", MARKUP, "100.0%"]
    assert {"Contradicts a result", "Invented argument"} <= set(texts(browser, "#kinds tbody th"))
    assert texts(browser, "#unchecked code") == ["invalid_json"]
    assert (texts(browser, ".answer"), texts(browser, "mark")[0]) == ([hostile["answer"]], "$198.50")
    assert MARKUP in texts(browser, ".question")
    assert texts(browser, ".evidence bdi")[:3] == ["context", "$.price", "189.5"]
    assert (browser.title, browser.find_elements("css selector", "script, img, link")) == (
        "standard input · groundstream",
        [],
    )
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_long_run_keeps_only_the_worst_answers_and_the_page_stays_small(lexical):
    (verdict,), summary = lexical.score([WRONG]), Summary()
    for number in range(1000):
        own = {"agent": f"agent {number}", "score": number * 7 % 1000 / 1000, "answer": verdict.answer + "x" * 90_000}
        summary.add(verdict.model_copy(update=own))
    page = render(summary, "log", {})
    assert [own.score for own in summary.worst] == [number / 1000 for number in range(999, 949, -1)]
    assert "50 of 1,000" in page and "900 more" in page and len(page) < 200_000
