"""For each Python that the tests start. A short run spends a quarter of its time on collecting garbage."""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
