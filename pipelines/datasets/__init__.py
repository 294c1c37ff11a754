"""Reading tables, finding the pairs in them, and splitting those."""
