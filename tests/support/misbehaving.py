"""A check with faults that no real transcript is known to cause, each set off by a word in the answer."""

import ctypes
import os
import re
import signal
import sys
import time

# This module is imported before any job is forked.
_CALLER = os.getpid()
_is_broken = False


def misbehave(answer):
    global _is_broken
    _is_broken = _is_broken or "BREAK" in answer
    if _is_broken or "POISON" in answer:
        raise RuntimeError(answer)
    if "HUNGRY" in answer:
        bytearray(1 << 60)
    if "SLOW" in answer:
        print("scoring slowly", file=sys.stderr, flush=True)
        time.sleep(6)
    if "STUCK" in answer:
        print("scoring for ever", file=sys.stderr, flush=True)
        time.sleep(3600)
    if "NATIVE" in answer:
        # PyDLL keeps the interpreter's lock, so no thread or signal handler of this process can run.
        ctypes.PyDLL(None).sleep(3600)
    if "BACKTRACK" in answer:
        re.match("(a+)+b", "a" * 100)
    if "CRASH" in answer:
        print("crashing", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if "FATAL" in answer:
        # As when a container runs out of memory.
        os.kill(_CALLER, signal.SIGKILL)
        time.sleep(3600)
    if "CHATTY" in answer:
        print("a check's own output")


class Misbehaving:
    name = "misbehaving"

    def __call__(self, claim, turn):
        misbehave(claim.text)
        return []


check = Misbehaving()


def saying(word):
    return {"id": word, "context": {"ticker": "AAPL", "price": 189.5}, "answer": f"AAPL is {word}."}
