"""A process that opens the workspace once the file "go" is there, and prints its id."""

import time
from pathlib import Path

from kappalab.workspace.session import opened

print("Waiting", flush=True)
while not Path("go").exists():
    time.sleep(0.001)
with opened(None) as ws:
    print(ws.uid, flush=True)
