"""Reading the report of a fault."""
