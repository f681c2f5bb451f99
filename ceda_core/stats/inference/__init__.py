"""Tests against chance, and risks with their intervals."""
