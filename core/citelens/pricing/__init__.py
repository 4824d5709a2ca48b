"""Prices and allowances, as dated data, and the arithmetic on them. Nothing here touches the database."""
