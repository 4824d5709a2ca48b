"""The Citations page and its report."""
