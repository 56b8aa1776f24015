"""The two nodes."""
