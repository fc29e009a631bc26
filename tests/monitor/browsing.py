"""The page in a real browser, as a person uses it."""

from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.support.commands import wait_until

_VISIBLE = "[...document.querySelectorAll(arguments[0])].filter(own => own.checkVisibility())"
_POLLS = "return performance.getEntriesByType('resource').filter(own => own.name.includes('api/overview')).length"


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def open(self, url, width=1280):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get(url)
        self.look_away()

    def texts(self, selector):
        return self.run(f"return {_VISIBLE}.map(own => own.textContent)", selector)

    def text(self, selector):
        return wait_until(lambda: self.texts(selector), selector, 60)[0]

    def expect(self, selector, expected):
        try:
            wait_until(lambda: self.texts(selector) == expected, selector, 60)
        except AssertionError:
            assert self.texts(selector) == expected

    def expect_words(self, selector, words):
        wait_until(lambda: any(words in own for own in self.texts(selector)), f"{selector} to say {words}", 60)

    def ids(self):
        return self.run(f"return {_VISIBLE}.map(own => own.dataset.id)", ".verdict")

    def expect_ids(self, verdicts):
        wait_until(lambda: sorted(self.ids()) == sorted(own["id"] for own in verdicts), "the rows", 60)

    def point(self, selector, at=0, clicks=False):
        def has_done():
            try:
                if found := self.run(f"return {_VISIBLE}.at(arguments[1])", selector, at):
                    self.run("arguments[0].scrollIntoView({block: 'nearest'})", found)
                    actions = ActionChains(self.browser, duration=0).move_to_element(found)
                    (actions.click() if clicks else actions).perform()
            except StaleElementReferenceException:
                return False
            return found

        wait_until(has_done, selector, 60)

    def click(self, selector, at=0):
        self.point(selector, at, clicks=True)

    def look_away(self):
        self.point("h1")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            if self.run("return document.activeElement.matches(arguments[0])", selector):
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab does not reach {selector}")

    def select(self, name):
        return Select(self.browser.find_element(By.ID, name))

    def choose(self, **filters):
        for name, text in filters.items():
            self.expect_words(f"#{name}", text)
            self.select(name).select_by_visible_text(text)

    def box(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def is_in_view(self, selector):
        box, (width, height) = self.box(selector), self.run("return [innerWidth, innerHeight]")
        return 0 <= box["top"] < box["bottom"] <= height and 0 <= box["left"] < box["right"] <= width

    def await_polls(self, count):
        self.run("performance.clearResourceTimings()")
        wait_until(lambda: self.run(_POLLS) >= count, "the page to ask again", 60)
