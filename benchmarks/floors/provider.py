"""The simulator in a process of its own: `provider.py LATENCY`. Prints its settings, and serves until stdin closes."""

import json
import sys

from citelens.demo.simulator import Simulator

simulator = Simulator(latency=float(sys.argv[1]), remembers=1)
print(json.dumps(simulator.environment()), flush=True)
sys.stdin.read()
