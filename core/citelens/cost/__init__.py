"""Prices, estimates, the budget and the forecast. Money is held in whole nano-dollars."""
