"""Two process-wide settings that suit a model on a CPU. The user's own take precedence."""

import ctypes
import os
import platform

from gistmill.limits import MEGABYTE

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_memory() -> None:
    # oneDNN keeps a kernel for each shape. Its default of 1,024 takes 450 MB more, for no gain.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "128")
    # glibc would hand each large activation back to the system, and fault it in again.
    if platform.libc_ver()[0] == "glibc" and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * MEGABYTE)
        mallopt(_M_TRIM_THRESHOLD, 256 * MEGABYTE)
