"""Turns the simulation into keys."""
