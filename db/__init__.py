"""The store: tables, the job queue and queries. It holds the truth about every document."""
