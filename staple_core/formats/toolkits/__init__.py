"""Readers for the n-best files of other toolkits, which number their prompts."""
