"""Gives a Python process a wall clock that the campaign steps, by rewriting the file that CAMPAIGN_CLOCK names."""

import mmap
import os
import time
from pathlib import Path

with Path(os.environ["CAMPAIGN_CLOCK"]).open("rb") as _file:
    _offset = memoryview(mmap.mmap(_file.fileno(), 8, access=mmap.ACCESS_READ)).cast("q")
_true_time, _true_time_ns = time.time, time.time_ns
time.time = lambda: _true_time() + _offset[0]
time.time_ns = lambda: _true_time_ns() + _offset[0] * 10**9
