"""What depends on the language: detection, words, sentences and section roles."""
