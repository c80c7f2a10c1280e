"""start_jvm.py JAVA ARG...: acts as that java command, with the JVM inside this Python process.

The JVM can then call an adapter through a C function pointer. Unlike Python inside the JVM, this
needs no libpython, and the interpreter is the user's own, virtual environment and all.
"""

import ctypes
import faulthandler
import os
import sys

SAVED_PRELOAD = "RANKSUM_USERS_PRELOAD"


def chain_signals(runtime: str) -> None:
    """Restarts with libjsig, so that no module can take over the JVM's routine SIGSEGVs."""
    if SAVED_PRELOAD in os.environ:
        preload = os.environ.pop(SAVED_PRELOAD)
        del os.environ["LD_PRELOAD"]
        if preload:
            os.environ["LD_PRELOAD"] = preload
        return
    # LD_PRELOAD cannot hold a path with a space in it.
    library = os.open(runtime + "/lib/libjsig.so", os.O_RDONLY)
    os.set_inheritable(library, True)
    os.environ[SAVED_PRELOAD] = os.environ.get("LD_PRELOAD", "")
    os.environ["LD_PRELOAD"] = f"{os.environ[SAVED_PRELOAD]} /proc/self/fd/{library}"
    os.execv(sys.executable, [sys.executable, "-u", *sys.argv])


def bridge_option() -> str:
    """Tells Java where to call, or why it cannot: Java says that once for the whole job."""
    problem = "-Dranksum.python.problem=" + sys.executable
    if sys.version_info < (3, 10):  # noqa: UP036
        return problem + " is older than Python 3.10"
    # As torchrun does: several ranks with a thread for each core would starve each other.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        # Before the JVM, so that PyTorch gets the C++ library of its own environment.
        from ranksum import bridge
    except Exception as error:
        return f"{problem} cannot import torch ({error})"
    return "-Dranksum.python.entries=" + bridge.entries()


def run_java(runtime: str, command: "list[str]") -> int:
    words = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command))
    launch = ctypes.CDLL(runtime + "/lib/libjli.so").JLI_Launch
    # The arguments that bin/java passes: no built-in options, and wildcards in the class path.
    return int(
        launch(len(command), words, 0, None, 0, None, b"", b"", b"java", b"java", 0, 1, 0, 0)
    )


def main() -> int:
    java, arguments = sys.argv[1], sys.argv[2:]
    runtime = os.path.dirname(os.path.dirname(os.path.realpath(java)))
    chain_signals(runtime)
    del sys.argv[1:]
    # The JVM passes real crashes on to this, which shows the line of the adapter.
    faulthandler.enable(all_threads=False)
    return run_java(runtime, [java, bridge_option(), *arguments])


if __name__ == "__main__":
    sys.exit(main())
