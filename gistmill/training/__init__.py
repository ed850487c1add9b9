"""Training models on corpora of documents with reference summaries."""
