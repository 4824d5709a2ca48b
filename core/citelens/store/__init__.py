"""Tables, migrations and the queries on them. The database is the only truth."""
