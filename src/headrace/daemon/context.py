"""What a forked process cannot take over from its caller. A daemon serves only callers that share all of it."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Mapping

#: The beginnings of the variables that the interpreter, the C library or a package reads once, as it is loaded.
STARTUP_PREFIXES = (
    *("PYTHON", "_PYTHON", "SETUPTOOLS_", "COVERAGE_", "COV_CORE_"),
    *("LD_", "GLIBC_", "MALLOC_", "LC_", "OPENSSL_", "SSL_CERT_", "SQLITE_"),
    *("NUMPY_", "NPY_", "OPENBLAS_", "GOTO_", "GFORTRAN_", "OMP_", "KMP_", "MKL_", "NUMEXPR_", "PANDAS_"),
    *("ARROW_", "PYARROW_", "JE_ARROW_", "MIMALLOC_", "_RJEM_", "RUST_"),
    *("GRPC_", "PROTOCOL_BUFFERS_", "TEMPORARILY_DISABLE_PROTOBUF_", "PYSPARK_", "SPARK_CONNECT_LOG_"),
    *("PSUTIL_", "TYPER_", "_TYPER_", "RUAMEL_"),
)
STARTUP_NAMES = (
    *("HOME", "TMPDIR", "TZ", "TZDIR", "LOCALTIME", "LANG", "LANGUAGE", "LOCPATH", "SSLKEYLOGFILE", "AZURE_LOG_LEVEL"),
    *("SPARK_ANSI_SQL_MODE", "SPARK_SKIP_CONNECT_COMPAT_TESTS", "HEADRACE_DAEMON_IDLE_SECONDS"),
)
_STATUS_FIELDS = (
    *("Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp", "Speculation", "TracerPid"),
    *("Cpus_allowed:", "Mems_allowed:", "THP_enabled"),
)
_PROCESS_FILES = ("cgroup", "limits", "oom_score_adj", "attr/current", "loginuid", "sessionid")


def why_no_daemon() -> str | None:
    """None if a daemon may run this process's command."""
    if os.environ.get("HEADRACE_DAEMON", "").lower() in ("0", "false", "no", "off"):
        return "HEADRACE_DAEMON turns it off"
    if not (os.environ.get("HEADRACE_DAEMON_IDLE_SECONDS") or "0").isdecimal():
        return "HEADRACE_DAEMON_IDLE_SECONDS is no whole number of seconds"
    if sys.platform != "linux":
        return "it needs Linux"
    status = _read("/proc/self/status")
    if not status or os.readlink("/proc/self") != str(os.getpid()):
        return "/proc does not show this process"
    try:
        confinement(os.getpid())
    except OSError:
        return "/proc does not show this process's namespaces"
    if "\nNoNewPrivs:\t1" in status and "\nSeccomp:\t2" in status:
        return "this process is in a sandbox whose seccomp rules cannot be compared"
    if "\nTracerPid:\t0" not in status or sys.gettrace() or sys.getprofile() or sys._xoptions or sys.flags.inspect:
        return "this process is being traced, or Python was given -X or -i"
    if sys.getfilesystemencoding() != "utf-8":
        return "the locale's encoding is not UTF-8"
    for name in ("sitecustomize", "usercustomize"):  # That of a Linux distribution lies in the standard library.
        hook = getattr(sys.modules.get(name), "__file__", None)
        if hook and os.path.dirname(hook) != os.path.dirname(os.__file__):
            return f"{hook} expects to run whenever Python starts"
    return None


def is_startup_variable(name: str) -> bool:
    return name.startswith(STARTUP_PREFIXES) or name in STARTUP_NAMES


def startup_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """All that the daemon for this environment gets of it."""
    found = {name: value for name, value in sorted(environment.items()) if is_startup_variable(name)}
    if found.get("PYTHONPATH"):
        found["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, found["PYTHONPATH"].split(os.pathsep)))
    return found


def confinement(pid: int) -> str:
    """All that Linux shows of what a process may do. Raises OSError if this process may not look at that one.

    Landlock does not show, but a process under it may not look at one outside. So each side looks at the other.
    """
    folder = f"/proc/{pid}"
    root = os.stat(f"{folder}/root")
    return repr(
        (
            [line for line in _read(f"{folder}/status").splitlines() if line.startswith(_STATUS_FIELDS)],
            [os.readlink(f"{folder}/ns/{kind}") for kind in sorted(os.listdir(f"{folder}/ns"))],
            [_read(f"{folder}/{name}") for name in _PROCESS_FILES],
            (root.st_dev, root.st_ino, os.getpriority(os.PRIO_PROCESS, pid), os.sched_getscheduler(pid)),
        )
    )


def own_context() -> str:
    return repr((sys.executable, __file__, os.uname(), startup_variables(os.environ), confinement(os.getpid())))


def socket_name(context: str) -> str:
    """It only leads to the daemon. The command's process compares the contexts themselves."""
    return f"{zlib.crc32(context.encode()):08x}.socket"


def _read(path: str) -> str:
    """Empty for what this kernel does not have."""
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
