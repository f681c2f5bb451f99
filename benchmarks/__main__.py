"""Measure speed and memory, in the named sections or in all."""

import sys

from benchmarks.running import run

if __name__ == "__main__":
    sys.exit(run("benchmarks", sys.argv[1:]))
