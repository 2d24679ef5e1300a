"""Every benchmark, one after another, or those named: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

SPEED = ("scripts", "pages", "rows", "keys", "throughput", "workers")
SIZE = ("files", "long_cells", "spans")
ACCURACY = (
    "replay",
    "costs",
    "scales",
    "people",
    "groups",
    "correction",
    "improve",
    "tags",
    "quality",
    "judges",
)
NAMES = (*SPEED, *SIZE, *ACCURACY)

if __name__ == "__main__":
    wanted = sys.argv[1:] or NAMES
    if not set(wanted) <= set(NAMES):
        sys.exit(f"The benchmarks are {', '.join(NAMES)}.")
    runs = [subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]) for name in wanted]
    sys.exit(any(run.returncode for run in runs))
