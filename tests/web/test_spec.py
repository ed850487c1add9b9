"""Generated requests. `no_network` keeps the server from looking up any address in them."""

import os
import subprocess
import sys
from pathlib import Path

from tests.texts import NEWS
from tests.web.samples import submit

EXAMPLES = os.environ.get("SPEC_EXAMPLES", "10")


def test_a_seeded_schemathesis_run_gives_no_server_error(serve, stub, tmp_path):
    stub()
    api = serve()
    submit(api, documents=[{"text": NEWS}, {"text": ""}])
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/openapi.json"]
    command += ["--seed=1", f"--max-examples={EXAMPLES}", "--phases=examples,coverage,fuzzing"]
    command += ["--checks=not_a_server_error,status_code_conformance,response_schema_conformance"]
    command += ["--generation-database=none", "--suppress-health-check=all", "--no-color"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert submit(api, text=NEWS)["run"]["id"] > 2  # some were accepted, even if since deleted
