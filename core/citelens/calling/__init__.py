"""The one path of every paid call, from the budget check to its row in the ledger."""
