"""The page of a real monitor, in Chromium."""

import re
import signal

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.monitor.traffic import span, verdict, window
from tests.monitor.watch import Running, fetch
from tests.support.commands import wait_until

TOKEN = "t0ken+/="
MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ANSWER = f"🎉👩‍👩‍👧 Shares cost $198.50 today. {MARKUP} Shall I buy some?"


@pytest.fixture(scope="module")
def browser(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    # The sandbox does not start as root, which CI is.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as own:
        yield own


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter(own => own.checkVisibility())"
    return browser.execute_script(script + ".map(own => own.textContent)", selector)


def await_texts(browser, selector, expected):
    wait_until(lambda: sorted(texts(browser, selector)) == sorted(expected), f"{selector} to show {expected}")


def choose(browser, **filters):
    for name, text in filters.items():
        Select(browser.find_element(By.ID, name)).select_by_visible_text(text)


@pytest.mark.services
def test_the_page_from_its_token_to_an_open_verdict(watch, browser):
    monitor = watch.start(GROUNDSTREAM_HTTP_TOKEN=TOKEN)
    browser.get(monitor.url)
    for token, selector, shown in (
        ("wrong", "#refusal", "That token is not the right one."),
        (TOKEN, "#empty code#topic", watch.verdicts),
    ):
        await_texts(browser, "#sign-in h2", ["This monitor needs its token"])
        browser.find_element(By.ID, "token").send_keys(token, Keys.ENTER)
        await_texts(browser, selector, [shown])

    spans = [span(ANSWER, "$198.50", path="$.<b>price"), span(ANSWER, "Shall I buy some?", "missing_tool")]
    odd = verdict("<i>stocks", "hallucinated", answer=ANSWER, spans=spans)
    long = verdict("<i>stocks", answer="x" * 500)
    watch.send([odd, long, verdict("<i>stocks", "hallucinated"), *window("billing", 0, 20, bad=15)])
    # With no reload.
    await_texts(browser, "#alerts .alert .agent", ["billing"])
    await_texts(browser, "#agents .agent", ["billing", "<i>stocks"])
    assert len(browser.find_elements(By.CSS_SELECTOR, "#agents svg[role=img]")) == 2
    await_texts(browser, "#fields code, #fields b", ["$.price", "15", "$.price", "1", "$.<b>price", "1"])

    choose(browser, agent="<i>stocks · acme")
    await_texts(browser, "#verdicts .badge", ["hallucinated", "hallucinated", "grounded"])
    choose(browser, status="hallucinated")
    await_texts(browser, "#verdicts .badge", ["hallucinated", "hallucinated"])
    choose(browser, type="missing tool")
    await_texts(browser, "#verdicts .excerpt", [ANSWER])

    browser.execute_script("document.getElementById('type').focus()")
    ActionChains(browser).send_keys(Keys.TAB, Keys.ENTER).perform()
    await_texts(browser, ".answer", [ANSWER])
    assert texts(browser, ".answer mark.tool_output_contradiction") == ["$198.50"]
    assert texts(browser, ".answer mark.missing_tool") == ["Shall I buy some?"]
    assert texts(browser, ".path, .truth") == ["$.<b>price", "189.5"]
    assert texts(browser, ".signals div") == ["overall0.97", "lexical0.91", "entropyskipped: none"]
    assert not browser.find_elements(By.CSS_SELECTOR, "main script, main img, main i")
    assert browser.title == "(1 firing) groundstream"

    choose(browser, status="Any status", type="Any type")
    await_texts(browser, "#verdicts .badge", ["hallucinated", "hallucinated", "grounded"])
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(own => own.name)")
    assert loaded and all(name.startswith(monitor.url) for name in loaded)

    for path in ("", "metrics", "api/overview", "api/verdicts", f"api/verdict?id={odd['id']}"):
        status, text = fetch(monitor.url + path)
        assert status == 401 and "stocks" not in text
    assert fetch(monitor.url + "healthz")[0] == 200
    monitor.kill()
    await_texts(browser, "#health", ["Not live: the monitor does not answer"])


def test_the_demo_serves_a_page_on_which_one_agent_goes_wrong(browser, tmp_path):
    demo = Running(["demo", "--serve"], tmp_path / "demo.log")
    try:
        browser.get(demo.url)
        # On a slow machine the alert can resolve before the page has shown it.
        assert demo.until(lambda: re.findall(r"firing: .* agent='(\w+)'", demo.log), "the alert") == ["billing"]
        await_texts(browser, "#agents .agent", ["billing", "parcels", "travel"])
        demo.until(lambda: "$.invoice.amount_due" in texts(browser, "#fields code"), "the contradicted field")
        assert demo.url.startswith("http://127.0.0.1:")
        assert fetch(demo.url + "api/overview", {"Host": "rebound.example"})[0] == 403
        assert fetch(demo.url + "api/overview", method="POST")[0] == 405
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(120) == 0 and "Traceback" not in demo.log
    finally:
        demo.kill()
