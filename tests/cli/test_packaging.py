import json
import os
import subprocess
import sys
import zipfile

from tests.support import ROOT


def test_a_built_wheel_answers_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = """
import json, sys, triage
print(json.dumps([triage.__file__, triage.to_json(triage.explain(open(sys.argv[1]).read(), verify=False))]))
"""
    command = [sys.executable, "-c", program, ROOT / "examples" / "pad-token.log"]
    printed = subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    location, answer = json.loads(printed)
    assert location.startswith(str(tmp_path))
    assert [match["id"] for match in answer["matches"]] == ["pad-token-missing"]
    assert answer["matches"][0]["last_pass"]
    assert "4.41.2" in answer["versions"]["transformers"]["inferred"]
