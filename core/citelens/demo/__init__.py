"""The simulator and the sample workspace. Every brand and site in them is fictional."""
