"""Scoring summaries against references. Shares and scores run from 0 to 100."""
