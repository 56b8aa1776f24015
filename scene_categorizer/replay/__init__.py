"""Recordings through the same core as the nodes."""
