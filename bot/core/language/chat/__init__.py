"""Telling chat from the words to look for."""
