"""Run a process under caps that sound work stays far below, and runaway work does not."""

import subprocess

PROCESSOR_SECONDS = 40
MEMORY_MB = 350

# Each thread of the maths library reserves memory, so its use would grow with the cores.
_CAPPED = 'ulimit -t {} && ulimit -d {} && export OPENBLAS_NUM_THREADS=1 && exec "$@"'


def capped(*command):
    return ["/bin/sh", "-c", _CAPPED.format(PROCESSOR_SECONDS, MEMORY_MB << 10), "sh", *command]


def run_capped(*command, **options):
    return subprocess.run(capped(*command), capture_output=True, text=True, **options)
