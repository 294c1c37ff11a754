"""Text as text: normalising, cleaning, and reading its words."""
