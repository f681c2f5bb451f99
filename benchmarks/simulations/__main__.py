"""Run the named simulations, or all."""

import sys

from benchmarks.running import run

if __name__ == "__main__":
    sys.exit(run("benchmarks.simulations", sys.argv[1:]))
