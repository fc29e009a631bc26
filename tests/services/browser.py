"""Set up the browser that the page's tests drive. Run it with the project's virtual environment."""

import os
import shutil
import subprocess
import sys

from selenium.common import WebDriverException
from selenium.webdriver.common.selenium_manager import SeleniumManager

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_PACKAGES = ("chromium", "chromium-driver", "fonts-dejavu-core")


def on_path():
    found = next(filter(None, map(shutil.which, _BROWSERS)), None), shutil.which("chromedriver")
    return found if all(found) else None


def from_selenium(*flags):
    """Selenium keeps Chrome for Testing and its driver in the user's cache."""
    try:
        paths = SeleniumManager().binary_paths(["--browser", "chrome", "--avoid-stats", *flags])
    except WebDriverException:
        return None
    found = paths["browser_path"], paths["driver_path"]
    return found if all(map(os.path.isfile, found)) else None


def find_browser():
    """The paths of the browser and of its driver. It downloads nothing."""
    return on_path() or from_selenium("--offline")


def install():
    if shutil.which("apt-get") and os.geteuid() == 0:
        print("installing", *_PACKAGES, file=sys.stderr)
        for action in (["update"], ["install", "-y", "--no-install-recommends", *_PACKAGES]):
            quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run(["apt-get", "-qq", *action], env=quiet, stdout=subprocess.DEVNULL, check=False)
    return on_path() or from_selenium()


if __name__ == "__main__" and not (find_browser() or install()):
    sys.exit(f"The page's tests need a browser. Install Chrome, or: sudo apt-get install {' '.join(_PACKAGES)}")
