"""The JavaScript robot of examples/node joins a run, as does that of each release."""

import shutil
import subprocess
from hashlib import sha256

import pytest
from real_processes import GOSSIP, ROOT, ended, inline_digest, listening, started
from releases import RELEASES

EXAMPLES = [folder / "examples/node" for folder in (*RELEASES, ROOT)]
DIFFERENT_EXAMPLES = list({(example / "gossip.mjs").read_bytes(): example for example in EXAMPLES}.values())


@pytest.fixture(params=DIFFERENT_EXAMPLES, ids=lambda example: str(example.relative_to(ROOT)))
def script(request):
    """A copy beside its packages, which pytest's cache keeps between sessions."""
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("Node.js and npm are not installed")
    example = request.param
    folder = request.config.cache.mkdir(
        f"node-{sha256((example / 'package.json').read_bytes()).hexdigest()[:12]}"
    )
    if not (folder / "installed").exists():
        shutil.copy(example / "package.json", folder)
        install = "npm install --no-package-lock --no-audit --no-fund --ignore-scripts"
        subprocess.run(install.split(), cwd=folder, check=True, timeout=300)
        (folder / "installed").touch()
    return shutil.copy(example / "gossip.mjs", folder)


def test_a_javascript_robot_gives_the_digest_of_its_python_twin(script, tmp_path):
    timeline = [{"at_s": 10, "crash": 1, "until_s": 15}]
    settings = {"robots": 4, "steps": 30, "robot": str(GOSSIP), "radio": {"loss": 0.3}, "timeline": timeline}
    with (
        listening(tmp_path, [1], **settings) as (run, key_file),
        started("node", script, key_file, 1) as robot,
    ):
        assert ended(robot) == (0, "", "")
    assert run.result().digest == inline_digest(**settings)
