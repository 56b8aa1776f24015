"""Defaults that the command line shows without importing anything slow."""

FOLDER_FPS = 10.0
"""The rate of a folder of pictures that have no times of their own."""
FAST, ACCURATE = SHIPPED_MODELS = ("fast", "accurate")
