"""How the suite as a whole is run."""

import gc

import browsers
import pytest

from hubbub.broker.transport.linux import usable_cores


def pytest_xdist_auto_num_workers():
    """One more than the cores, as tests often wait for a process or a deadline."""
    return usable_cores() + 1


def pytest_collection_finish():
    """The libraries stay to the end, so later collections need not search them."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", params=browsers.NAMES)
def _each_browser(request, tmp_path_factory):
    browser = browsers.Browser(request.param, tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def web(_each_browser):
    """Chromium, and then Firefox. The test fails if a script of its last page did."""
    yield _each_browser
    assert not _each_browser.value("window.errors")
