"""Starting a test from a form, and following it to its result."""
