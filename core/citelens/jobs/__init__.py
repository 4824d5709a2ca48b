"""Work that goes on while nobody waits for it: runs, analysis, alerts, following links, retention."""
