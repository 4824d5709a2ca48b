"""Runs, schedules, alerts and the other work that goes on in the background."""
