"""Readers of other people's logs, and of tables as spreadsheets save them."""
