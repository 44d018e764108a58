"""Environments. `protocol` says what each one offers, and `tasks` finds them by name."""
