"""News: feeds, their articles, and the stories that several articles tell."""
