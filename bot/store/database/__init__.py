"""Connections, transactions and formats, on SQLite and PostgreSQL."""
