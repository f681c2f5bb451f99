"""Signs in the values that a row is not one patient: repeated IDs, copies, counts and events."""
