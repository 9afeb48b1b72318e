"""Runs commands within a limit on their CPU time, so that the machine's other work does not count."""

import math
import resource
import subprocess
import time

MEMORY_BYTES = 8 * 2**30
HUNG_AFTER = 30
"""A command is ended once the wall clock shows this multiple of its CPU seconds."""


class Budget:
    """CPU seconds for some commands together. What their own processes use counts too."""

    def __init__(self, seconds):
        self.seconds = seconds
        self.cpu = 0.0
        self.wall = 0.0

    @property
    def is_spent(self):
        return self.cpu > self.seconds

    @property
    def used(self):
        return {"cpu": round(self.cpu, 2), "wall": round(self.wall, 2)}

    def run(self, *command):
        """The finished process, with its output as text."""
        cpu_left = math.ceil(self.seconds - self.cpu) + 1

        def set_limits():
            resource.setrlimit(resource.RLIMIT_CPU, (cpu_left, cpu_left))
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

        guarded = ["timeout", str(HUNG_AFTER * self.seconds), *map(str, command)]
        cpu_before = _cpu_of_children()
        began = time.monotonic()
        process = subprocess.run(guarded, capture_output=True, text=True, preexec_fn=set_limits)
        self.wall += time.monotonic() - began
        self.cpu += _cpu_of_children() - cpu_before
        return process

    def why_failed(self, process):
        if self.is_spent:
            return "out of time"
        lines = process.stderr.strip().splitlines()
        return lines[-1] if lines else f"exit status {process.returncode}"


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
