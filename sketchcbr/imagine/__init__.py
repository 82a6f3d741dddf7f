"""Predict the sketch in the artist's mind."""
