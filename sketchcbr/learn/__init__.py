"""Fit an artist to drawings, with or without their photos."""
