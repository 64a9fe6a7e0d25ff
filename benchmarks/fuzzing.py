"""Crashes and slow patterns: every reader of text is given runs of one piece, and odd mixtures.

The growth is the processor time for a run of four times the length, over that for the run. Linear
work gives 4 and quadratic work 16. Times under 20 ms are too short to count.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from itertools import product

from benchmarks.scratch import scratch_home
from tests.conftest import Machine
from tests.conversations import RULE
from tests.mutations import PIECES, damaged_transcript, odd_text
from tests.text_readers import READERS

COUNTS_FROM_SECONDS = 0.02
TOO_STEEP = 8

Reader = Callable[[str], object]


def processor_seconds(reader: Reader, text: str) -> float:
    start = time.process_time()
    reader(text)
    return time.process_time() - start


def growth(reader: Reader, lead: str, piece: str, size: int) -> tuple[float, float]:
    """And the longer run's seconds. Each try has another ending, so that no cache answers it."""

    def best(length: int, tries: range) -> float:
        texts = (f"{lead}{piece * (length // len(piece))}x{each}" for each in tries)
        return min(processor_seconds(reader, text) for text in texts)

    if (long := best(size, range(1))) < COUNTS_FROM_SECONDS:
        return 0, long
    if (ratio := long / best(size // 4, range(1))) > TOO_STEEP * 0.75 and long < 0.5:
        long = min(long, best(size, range(1, 4)))
        ratio = long / best(size // 4, range(1, 4))
    return ratio if long >= COUNTS_FROM_SECONDS else 0, long


def faults_of_reader(name: str, chance: random.Random, options: argparse.Namespace) -> int:
    reader, size = READERS[name]
    size = min(size, options.chars)
    reader(RULE)  # loads what it needs
    faults = 0
    for text in (odd_text(chance) for _ in range(options.mixtures)):
        try:
            reader(text)
        except Exception as error:  # noting each is the point
            faults += 1
            print(f"  {name} fails on {text[:200]!r}: {error!r}")
    runs = list(product(["", "Use it.\na "], PIECES))
    for _ in range(options.pairs):
        lead, one, other = chance.choices(PIECES, k=3)
        runs.append((f"a {lead}", chance.choice([one, one + other])))
    found = [(*growth(reader, *run, size), run) for run in runs]
    for ratio, seconds, run in sorted(found, reverse=True):
        if ratio > TOO_STEEP:
            faults += 1
            print(f"  {name} grows {ratio:.0f}x to {seconds * 1000:.0f} ms on {run}")
    steepest, slowest = max(found)[0], max(seconds for _, seconds, _ in found)
    print(
        f"{name:<18} growth {f'{steepest:.1f}x' if steepest else 'none':>5}, "
        f"at most {slowest * 1000:.0f} ms for {size:,} characters"
    )
    return faults


def faults_of_transcripts(machine: Machine, chance: random.Random, count: int) -> int:
    """A damaged line may be skipped, but never its transcript."""
    paths = [damaged_transcript(machine.conversation(f"c{at}"), chance) for at in range(count)]
    report = machine.index(*paths)
    for reason in report.skipped.values():
        print(f"  a transcript is skipped: {reason}")
    machine.start()
    print(f"{count} damaged transcripts gave {report.passages} passages and {report.cells} cells")
    return len(report.skipped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS, help="by default all")
    parser.add_argument("--chars", type=int, default=24_000, help="of the longer run")
    parser.add_argument("--pairs", type=int, default=100, help="runs of two pieces, for each")
    parser.add_argument("--mixtures", type=int, default=1000, help="for each reader")
    parser.add_argument("--transcripts", type=int, default=1000, help="with damaged lines")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with scratch_home("none") as root:
        faults = faults_of_transcripts(Machine(root, None), chance, options.transcripts)
        faults += sum(faults_of_reader(name, chance, options) for name in options.readers)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
