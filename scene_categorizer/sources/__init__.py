"""Bags, videos, pictures, tracks, labels and OpenStreetMap."""
