"""Run a command as if the kernel lacked some sandboxes.

python older_kernel.py landlock[,seccomp] COMMAND
"""

import errno
import os
import sys

from pyseccomp import ALLOW, EQ, ERRNO, Arg, SyscallFilter

PR_SET_SECCOMP = 22

if __name__ == "__main__":
    missing = sys.argv[1].split(",")
    command = sys.argv[2:]
    rules = SyscallFilter(ALLOW)
    if "landlock" in missing:
        for call in ("create_ruleset", "add_rule", "restrict_self"):
            rules.add_rule(ERRNO(errno.ENOSYS), f"landlock_{call}")
    if "seccomp" in missing:
        rules.add_rule(ERRNO(errno.ENOSYS), "seccomp")
        rules.add_rule(ERRNO(errno.EINVAL), "prctl", Arg(0, EQ, PR_SET_SECCOMP))
    rules.load()
    os.execv(command[0], command)
