"""Subscriptions, and what channels are owed and have heard."""
