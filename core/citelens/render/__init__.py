"""Answer → HTML and Markdown. Every piece of outside text is escaped here."""
