"""Set-up scripts for a checkout. They use only the standard library."""
