"""Metrics, drawing and pages."""
