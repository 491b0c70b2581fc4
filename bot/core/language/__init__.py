"""From what people type to a query."""
