"""The course directory: its settings, stored submissions, backups and migrations."""
