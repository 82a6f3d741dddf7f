"""Decode a photo, find its faces and frame each for drawing."""
