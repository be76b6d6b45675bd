import re
import sys
from pathlib import Path

import pytest
from real_processes import started


@pytest.mark.skipif(sys.platform != "linux", reason="the soak finds orphans in a way that only Linux has")
@pytest.mark.slow
def test_its_first_cases_find_no_fault():
    with started(sys.executable, Path(__file__).parent, "--cases", 4, "--jobs", 1) as soak:
        output, errors = soak.communicate()  # it has a deadline of its own for each case
    assert soak.returncode == 0, output + errors
    assert len(re.findall(r"^\w+ +1 +\d+ +1 ", output, re.MULTILINE)) == 4
