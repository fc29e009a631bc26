"""The page of a real monitor, in Chromium."""

import re
import signal
import time
from contextlib import closing
from itertools import pairwise

import pytest
from groundstream.monitor.page.recent import KEPT_VERDICTS
from groundstream.monitor.tallies import Subject
from groundstream.rules import parse_rules
from selenium.webdriver import Keys

from tests.monitor.traffic import explained, letter, span, verdict, window
from tests.monitor.watch import Running, Watch, fetch
from tests.support.commands import wait_until

pytestmark = pytest.mark.services

TOKEN = "t0ken+/="
MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ANSWER = f"🎉👩‍👩‍👧 Shares cost $198.50 today. {MARKUP} Shall I buy some?"


@pytest.fixture(scope="module")
def shared(services, tmp_path_factory):
    """One monitor for the tests that keep to agents of their own."""
    with closing(Watch(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], tmp_path_factory.mktemp("shared"))) as own:
        own.start()
        yield own


def key(agent):
    return Subject("acme", agent).key


def show(page, watch, verdicts, width=1280):
    """Sends one agent's verdicts, and opens the page on that agent."""
    watch.send(verdicts)
    page.open(f"{watch.monitors[-1].url}?agent={key(verdicts[0]['agent'])}", width)
    wait_until(lambda: len(page.ids()) == min(25, len(verdicts)), "the rows")
    page.expect_words("#agents .chosen", f"{len(verdicts)} turns")


def alert_of(agent):
    return f"#alerts .alert:has([href*='{key(agent)}'])"


def test_the_page_from_its_token_to_a_verdict_of_an_earlier_release(watch, page):
    monitor = watch.start(GROUNDSTREAM_HTTP_TOKEN=TOKEN)
    page.open(monitor.url)
    for token, selector, shown in (
        ("wrong", "#refusal", "That token is not the right one."),
        (TOKEN, "#empty code#topic", watch.verdicts),
    ):
        page.expect("#sign-in h2", ["This monitor needs its token"])
        page.press(token, Keys.ENTER)
        page.expect(selector, [shown])

    spans = [span(ANSWER, "$198.50", path="$.<b>price"), span(ANSWER, "Shall I buy some?", "missing_tool")]
    odd = verdict("<i>stocks", "hallucinated", answer=ANSWER, spans=spans)
    marked_up = explained("<i>stocks", query=MARKUP, correction=MARKUP)
    marked_up["results"][0] |= dict.fromkeys(("tool", "arguments", "excerpt"), MARKUP)
    watch.send([odd, marked_up, verdict("<i>stocks", answer="x" * 500), *window("billing", 0, 20, bad=8)])
    watch.send(window("busy", 0, 200, bad=20))
    page.expect("#alerts .alert .agent", ["billing"])
    # By rate, and last those with too few turns to have one.
    page.expect("#agents .agent", ["billing", "busy", "<i>stocks"])

    page.choose(agent="<i>stocks · acme", status="hallucinated")
    page.expect_ids([odd, marked_up])
    page.click(f"[data-id='{marked_up['id']}'] summary")
    page.expect(".question, .correction", [MARKUP, MARKUP])
    assert not page.run("return document.querySelector('main script, main img, main i')")
    page.choose(type="missing tool")
    page.expect("#verdicts .excerpt", [ANSWER])
    page.click(".verdict summary")
    page.expect(".answer", [ANSWER])
    assert page.texts(".answer mark") == ["$198.50", "Shall I buy some?"]
    assert page.texts(".path, .truth, .fact") == ["$.<b>price", "189.5", "$.<b>price: 189.5"]
    assert page.texts(".signals div") == ["overall0.97", "lexical0.91", "entropyskipped: none"]
    assert not page.run("return document.querySelector('main script, main img, main i')")
    assert page.browser.title == "(1 firing) groundstream"
    loaded = page.run("return performance.getEntriesByType('resource').map(own => own.name)")
    assert loaded and all(name.startswith(monitor.url) for name in loaded)

    for path in ("", "metrics", "api/overview", "api/verdicts", "api/letters", f"api/verdict?id={odd['id']}"):
        status, text = fetch(monitor.url + path)
        assert status == 401 and "stocks" not in text
    assert monitor.mark(odd["id"], "false_alarm", Authorization="Bearer other")[0] == 401
    assert fetch(monitor.url + "healthz")[0] == 200


@pytest.mark.parametrize("way", ["mouse", "phone", "keyboard"])
def test_two_clicks_lead_from_an_alert_to_the_question_and_the_true_value(shared, page, way):
    shared.send([*(explained(way) for _ in range(12)), *window(way, 0, 10, bad=2)])
    page.open(shared.monitors[0].url, 320 if way == "phone" else 1280)
    page.expect(f"{alert_of(way)} .top", ["Most often it misreports $.refund.amount of get_order: 12 times."])
    page.expect_words("#patterns a", f"{way} · acme misreports $.refund.amount of get_order: 12 times since")
    if way == "keyboard":
        page.tab_to(f"{alert_of(way)} a")
        page.press(Keys.ENTER)
        wait_until(lambda: page.run("return document.activeElement.matches('.verdict summary')"), "the focus")
        page.press(Keys.ENTER)
    else:
        page.click(f"{alert_of(way)} a")
        wait_until(lambda: page.texts("#narrowings code") and len(page.ids()) == 12, "the pattern's turns")
        page.click(".verdict summary")
    page.expect(".question, .answer mark, .truth", ["How much do I get back?", "$54.00", "45.0"])
    assert all(map(page.is_in_view, (".question", ".answer mark", ".truth")))
    assert page.texts(".results .tool, .outcome") == ["get_order", "answered", "find_user", "failed"]
    assert page.texts("mark.field") == ["45.00"]
    if way != "phone":
        assert page.box(".results")["left"] > page.box(".answer")["right"]


def test_a_click_or_a_key_marks_a_verdict_and_the_offered_rule_mutes_it(shared, page):
    show(page, shared, [explained("marked") for _ in range(4)])
    page.click(".verdict summary")
    page.click("[data-label=false_alarm]")
    page.expect(".marked", ["false alarm"])
    page.expect("#agents .chosen .title b", ["75% overall"])
    page.press("j")
    page.expect(".marking [aria-pressed=true]", [])
    page.text(".marking")
    page.press("t")
    page.expect("#precision tbody tr", ["marked · acme1150%", "values1150%"])
    page.press("u")
    page.expect(".marked", ["false alarm"])

    finding = {"tenant": "acme", "agent": "marked", "tool": "get_order", "check": "values"}
    finding |= {"type": "tool_output_contradiction", "text": "$54.00"}
    page.click(".verdict[open] .offer summary")
    broad = parse_rules(page.text(".rule"))
    page.click(".verdict[open] .offer input")
    narrow = parse_rules(page.text(".rule"))
    assert narrow.muting(**finding) and not narrow.muting(**finding | {"text": "$54500"})
    assert broad.muting(**finding | {"text": "$1"}) and not broad.muting(**finding | {"agent": "other"})


def test_back_returns_to_the_earlier_filter(shared, page):
    wrong, right = verdict("back", "hallucinated"), verdict("back")
    show(page, shared, [wrong, right])
    for status, own in (("hallucinated", wrong), ("grounded", right)):
        page.choose(status=status)
        page.expect_ids([own])
    page.browser.back()
    page.expect_ids([wrong])
    assert page.select("status").first_selected_option.text == "hallucinated"


def test_an_open_verdict_stays_put_while_others_arrive_and_through_show_more(shared, page):
    show(page, shared, [verdict("steady") for _ in range(60)])
    page.click(".verdict summary", at=-1)
    page.text(".answer")
    page.run("document.getElementById('more').scrollIntoView({block: 'center'})")
    page.look_away()
    rows, top = page.ids(), page.box(".verdict[open]")["top"]
    # They also fire an alert, which makes the page longer above the list.
    shared.send(window("steady", 1, 40, bad=40))
    page.text(alert_of("steady"))
    page.expect("#newer", ["Show 25+ new"])
    assert (page.ids(), page.box(".verdict[open]")["top"]) == (rows, pytest.approx(top, abs=2))
    page.click("#more")
    wait_until(lambda: len(page.ids()) == 50, "more rows")
    assert (page.ids()[:25], page.box(".verdict[open]")["top"]) == (rows, pytest.approx(top, abs=2))
    page.click("#newer")
    page.expect("#verdicts summary .badge", ["hallucinated"] * 25)


def test_a_row_stays_under_the_pointer_and_a_held_list_says_so(shared, page):
    first, later = [verdict("pointed") for _ in range(3)], [verdict("pointed") for _ in range(2)]
    show(page, shared, first)
    page.point(".verdict summary", at=1)
    page.expect("#health", ["List paused"])
    rows = page.ids()
    shared.send(later)
    page.expect("#newer", ["Show 2 new"])
    assert page.run("return document.querySelector('.verdict:hover').dataset.id") == rows[1] and page.ids() == rows
    assert page.is_in_view("#health")
    page.look_away()
    page.expect_ids(first + later)
    page.expect("#health", ["Live"])


def test_a_firing_alert_shows_current_figures_and_ended_ones_stay_in_a_history(shared, page):
    shared.send(window("passing", 0, 20, bad=10))
    page.open(shared.monitors[0].url)
    page.expect(f"{alert_of('passing')} .figures b", ["10 of 20 turns were hallucinated (50%)"])
    shared.send(window("passing", 1, 40, bad=30))
    page.expect(f"{alert_of('passing')} .figures b", ["30 of 40 turns were hallucinated (75%)"])
    page.expect_words(alert_of("passing"), "In all, 40 of 60.")
    shared.send(window("passing", 2, 40))
    page.expect(f"#history [href*='{key('passing')}'] .badge", ["recovered"])
    assert not page.texts(alert_of("passing"))


def test_a_chart_and_a_dead_letter_alert_lead_to_their_records(shared, page):
    earlier, later = window("charted", 0, 10, bad=2), window("charted", 1, 10, bad=1)
    show(page, shared, earlier + later)
    page.click("#agents .chosen .windows a")
    page.expect_ids([own for own in earlier if own["status"] == "hallucinated"])

    count = 2 * int(shared.monitors[0].metric("turns_total")) + 40
    payload = {"payload_base64": "PGI+e25vdCBqc29u"}
    shared.send([letter(offset) | payload for offset in range(count)], shared.letters)
    page.click("#alerts [href*=dead_letters]")
    page.expect(".letter :is(.badge, p, pre)", ["invalid_json", "no", "<b>{not json"] * 25)


def test_an_alert_shows_in_the_title_of_a_background_tab(watch, page):
    page.open(watch.start().url)
    page.text("#empty")
    page.run("addEventListener('visibilitychange', () => (window.wasShown = !document.hidden), true)")
    browser, own = page.browser, page.browser.current_window_handle
    # The driver's own way to open a tab leaves both visible.
    front = browser.execute_cdp_cmd("Target.createTarget", {"url": "about:blank"})
    try:
        wait_until(lambda: page.run("return document.hidden"), "the tab to be hidden", 60)
        watch.send(window("unseen", 0, 20, bad=20))
        wait_until(lambda: page.run("return document.title") == "(1 firing) groundstream", "the title")
        assert page.run("return window.wasShown") is False
    finally:
        browser.execute_cdp_cmd("Target.closeTarget", front)
        browser.switch_to.window(own)


def test_the_header_is_readable_at_320_pixels(shared, page):
    show(page, shared, [explained("narrow" * 12), verdict("narrow" * 12)], width=320)

    def is_readable(*selectors):
        boxes = [page.box(own) for own in selectors]
        are_apart = all(one["right"] <= other["left"] for one, other in pairwise(boxes))
        fits = page.run("return document.documentElement.scrollWidth") <= 320
        return fits and are_apart and all(map(page.is_in_view, selectors)) and all(own["height"] < 45 for own in boxes)

    assert is_readable("h1 span", "#health", "#pause")
    page.click(".verdict:has(.hallucinated) summary")
    page.expect("#health", ["List paused"])
    assert is_readable("h1", "#health", "#pause")
    shared.send([verdict("narrow" * 12)])
    page.expect("#newer", ["Show 1 new"])
    assert is_readable("h1", "#health", "#newer")


def test_a_stopped_monitor_gives_a_notice_and_the_page_recovers(watch, page):
    first = watch.start()
    turns = window("stopped", 0, 20, bad=4)
    show(page, watch, turns)
    port = re.search(r":(\d+)/", first.url)[1]
    page.run("scrollTo(0, 1e6)")
    first.stop()
    page.expect("#health", ["Not live: the monitor does not answer"])
    assert page.run("return scrollY") > 500 and page.is_in_view("#health")
    page.click(".verdict:has(.hallucinated) summary")
    page.expect_words(".detail", "will show when it does")
    page.choose(status="hallucinated")
    page.expect("#verdicts li", ["These records will show when the monitor answers."])
    page.browser.back()

    watch.start("--http-port", port)
    page.expect(".answer mark", ["$198.50"])
    page.expect_ids(turns)
    page.browser.forward()
    page.expect_ids([own for own in turns if own["status"] == "hallucinated"])
    assert page.select("status").first_selected_option.text == "hallucinated"


def test_a_new_monitor_on_an_old_topic_opens_what_it_charts_and_keeps_its_history(watch, page):
    old = [explained("old", query=f"Question {number}") for number in range(30)]
    watch.send(old, timestamp=int(1000 * (time.time() - 3600)))
    watch.send(window("silent", 0, 20, bad=20), timestamp=int(1000 * (time.time() - 3000)))
    watch.send(window("old", 1, 4 * (KEPT_VERDICTS + 50)))
    monitor = watch.start()
    monitor.expect_counts({"old": (4 * (KEPT_VERDICTS + 50) + 30, 30), "silent": (20, 20)})
    monitor.until(lambda: not monitor.get("api/overview")["loading"], "the page to load")
    assert [monitor.get(f"api/verdicts?status={own}")["matching"] for own in ("", "hallucinated")] == [KEPT_VERDICTS, 0]

    page.open(monitor.url)
    page.expect(f"#history [href*='{key('silent')}'] .badge", ["went quiet"])
    page.click(f"#agents .windows [href*='{key('old')}']")
    page.expect("#verdicts-note", ["25 of 30 counted."])
    page.click("#more")
    page.expect_ids(old)
    page.click(f"[data-id='{old[7]['id']}'] summary")
    page.expect(".question", ["Question 7"])

    # Another monitor has never held it.
    other = watch.start()
    link = page.browser.current_url.replace(monitor.url, other.url)
    page.open(re.sub(r"\?.*verdict=", "?verdict=", link))
    page.expect(".question", ["Question 7"])
    wait_until(lambda: page.is_in_view(".question"), "the verdict to be in view")
    page.open(link.replace(f"verdict={old[7]['id']}", "verdict=gone"))
    page.expect_words("#lost", "no longer on its topic")


def test_the_demo_serves_a_page_on_which_one_agent_goes_wrong(page, tmp_path):
    demo = Running(["demo", "--serve"], tmp_path / "demo.log")
    try:
        page.open(demo.url)
        # On a slow machine the alert can resolve before the page has shown it.
        assert demo.until(lambda: re.findall(r"firing: .* agent='(\w+)'", demo.log), "the alert") == ["billing"]
        page.expect("#agents .agent", ["billing", "parcels", "travel"])
        page.expect_words("#patterns a", "billing · acme misreports $.invoice.amount_due")
        page.click("#patterns a")
        page.text("#narrowings code")
        page.click(".verdict summary")
        page.click("[data-label=true_catch]")
        page.expect(".marked", ["true catch"])
        assert demo.url.startswith("http://127.0.0.1:")
        assert fetch(demo.url + "api/overview", {"Host": "rebound.example"})[0] == 403
        assert fetch(demo.url + "api/overview", method="POST")[0] == 405
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(120) == 0 and "Traceback" not in demo.log
    finally:
        demo.kill()
