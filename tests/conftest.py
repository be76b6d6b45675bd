"""How the suite as a whole is run."""

import gc

from hubbub.broker.transport.linux import usable_cores


def pytest_xdist_auto_num_workers():
    """One more than the cores, as tests often wait for a process or a deadline."""
    return usable_cores() + 1


def pytest_collection_finish():
    """The libraries stay to the end, so later collections need not search them."""
    gc.collect()
    gc.freeze()
