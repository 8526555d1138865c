import os

import pytest

from support.binaries import installed


@pytest.fixture
def saved(tmp_path):
    def save(content, name="model.tflite"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium")
    quiet = ("--headless", "--disable-background-networking", "--disable-component-update")
    for argument in (*quiet, "--window-size=1200,1000", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver"))) as driver:
        yield driver
