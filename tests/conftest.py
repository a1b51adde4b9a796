"""The guard of the quick tier: a test that is marked `quick` may not start a process."""

import sys

import pytest

PROCESS_EVENTS = {"os.fork", "os.posix_spawn", "os.system", "subprocess.Popen"}
# While a quick test runs, the audit events by which it started a process.
active_logs = []


def record_process_start(event, _arguments):
    if active_logs and event in PROCESS_EVENTS:
        active_logs[-1].append(event)


sys.addaudithook(record_process_start)


@pytest.fixture(autouse=True)
def forbid_processes_in_quick_tests(request):
    if request.node.get_closest_marker("quick") is None:
        yield
        return
    active_logs.append([])
    yield
    events = active_logs.pop()
    assert not events, "This test is marked `quick`, but started a process."
