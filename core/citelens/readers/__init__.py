"""A provider's body or stream → Answer. Live calls and imports share these readers."""
