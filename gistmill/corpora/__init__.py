"""Preparing corpora: cleaning, filtering, tagging, and splitting without leaks."""
