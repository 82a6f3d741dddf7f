"""Fit an artist to pairs of photos and drawings."""
