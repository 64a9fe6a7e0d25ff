"""All SQL: a database per project and a registry. Also the few records kept in plain files."""
