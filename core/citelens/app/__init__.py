"""One function for each thing that a user can do. Pages, commands and the library call only these; see `context`."""
