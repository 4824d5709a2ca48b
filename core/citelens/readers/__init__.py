"""A provider's body or stream → Answer. Live calls and imports share these readers.

`prompt_files` finds the prompts in a list or spreadsheet.
"""
