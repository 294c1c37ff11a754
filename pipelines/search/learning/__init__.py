"""Ask for the verdicts that teach most, learn from them, and say what to expect."""
