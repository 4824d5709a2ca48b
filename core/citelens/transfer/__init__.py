"""Data in and out: imports, exports, prompt files and backups."""
