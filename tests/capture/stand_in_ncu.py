"""Behaves as ncu 2025.3 did on a GPU, with the reports that it wrote there. It really runs the program.

STAND_IN names a JSON file: `marks` (does the program have a marked region?), and what to do in the `survey` and the
`kernels` run: `error` (ncu's message), `report` (a file to give in place of plate's), `hang` (go on until stopped).
"""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

script = Path(os.environ["STAND_IN"])
plan, arguments = json.loads(script.read_text()), sys.argv[1:]
with script.with_name("calls").open("a") as calls:
    print(json.dumps(arguments), file=calls)
log, report = (Path(arguments[arguments.index(option) + 1]) for option in ("--log-file", "--export"))
run = plan.get(report.stem, {})
if "error" in run:
    log.write_text(f"==ERROR== {run['error']}\n")
    sys.exit(1)
status = subprocess.call(arguments[arguments.index("--export") + 2 :])
profiles = "--profile-from-start" not in arguments or plan.get("marks") or script.with_name("started").exists()
if profiles and run.get("report") != "":
    with zipfile.ZipFile(plan["plate"]) as plate:
        report.write_bytes(Path(run["report"]).read_bytes() if "report" in run else plate.read(report.name))
    log.write_text('==PROF== Profiling "relax" - 0: 0%....50%....100% - 1 pass\n')
if run.get("hang"):
    if run["hang"] == "interrupt":
        os.kill(os.getppid(), signal.SIGINT)
    time.sleep(60)
if status:
    with log.open("a") as lines:
        print(f"==ERROR== The application returned an error code ({status}).", file=lines)
sys.exit(status)
