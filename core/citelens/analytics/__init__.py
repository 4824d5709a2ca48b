"""Snapshot, metrics and intervals. Each metric is defined once, for page, CLI and export."""
