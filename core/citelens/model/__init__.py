"""The values that every layer speaks. Nothing here reads a file, a database or the network."""
