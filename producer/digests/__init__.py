"""Making, rendering and delivering digests."""
