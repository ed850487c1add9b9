"""What a document says about a question or a topic."""
