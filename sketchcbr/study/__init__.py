"""Blind A/B votes: studies, the open arena, their store and their analysis."""
