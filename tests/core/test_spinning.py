import os
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux", reason="only torch for Linux uses GNU's OpenMP")
@pytest.mark.parametrize(
    ("users", "spins"),
    [({}, 1_000), ({"GOMP_SPINCOUNT": "77"}, 77), ({"OMP_WAIT_POLICY": "passive"}, 0)],
)
def test_a_stages_threads_spin_briefly_unless_the_user_says_otherwise(users, spins):
    environment = {k: v for k, v in os.environ.items() if "OMP_" not in k}
    environment |= users | {"OMP_DISPLAY_ENV": "verbose"}
    command = [sys.executable, "-c", "import stages, torch"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr
