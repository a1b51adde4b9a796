"""The system calls left to student code on Linux.

Landlock guards paths, but leaves UDP, chmod, extended attributes and new processes open. A list
of what is allowed also stays closed when a kernel gains a call.
"""

import errno
import fcntl
import os
import termios
from contextlib import suppress

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, Arg

CLONE_THREAD = 0x10000
ALLOWED_SYSCALLS = """
read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 ftruncate
fsync fdatasync sendfile copy_file_range
sendto recvfrom poll ppoll select pselect6
stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
getcwd chdir unlink unlinkat rmdir rename renameat renameat2
brk mmap munmap mremap mprotect madvise mbind get_mempolicy
futex set_robust_list rseq membarrier sched_yield sched_getaffinity getcpu
rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall pause
setitimer getitimer alarm nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time
getpid gettid getuid geteuid getgid getegid getrandom getrusage getrlimit times sysinfo uname
exit exit_group
"""
# `shutil.copy` ends with one of these. Landlock does not confine them to the scratch directory,
# so they report success and change nothing.
IGNORED_SYSCALLS = "chmod fchmod fchmodat fchmodat2"
# `shutil.copy2` skips extended attributes where they are not supported.
UNSUPPORTED_SYSCALLS = "listxattr llistxattr flistxattr"


def build_seccomp_filter() -> pyseccomp.SyscallFilter:
    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))

    def add_rule(name: str, *conditions: Arg, action: int = ALLOW) -> None:
        # Each architecture lacks some of the older calls.
        with suppress(OSError):
            rules.add_rule(action, name, *conditions)

    for name in ALLOWED_SYSCALLS.split():
        add_rule(name)
    for name in IGNORED_SYSCALLS.split():
        add_rule(name, action=ERRNO(0))
    # `shutil.copy2` sets times. Without times, this call must fail, or `touch` creates no file.
    add_rule("utimensat", Arg(2, NE, 0), action=ERRNO(0))
    for name in UNSUPPORTED_SYSCALLS.split():
        add_rule(name, action=ERRNO(errno.ENOTSUP))
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a read-only open truncate a file.
        add_rule(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add_rule(name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC))
    for name, mode in (("mkdir", 1), ("mkdirat", 2)):
        # The grader must be able to measure and remove every directory.
        add_rule(name, Arg(mode, MASKED_EQ, 0o700, 0o700))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        add_rule("fcntl", Arg(1, EQ, command))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        add_rule("ioctl", Arg(1, EQ, request))
    add_rule("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    # Threads, but no processes. glibc falls back on clone, whose flags a filter can read.
    add_rule("clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    add_rule("clone3", action=ERRNO(errno.ENOSYS))
    return rules
