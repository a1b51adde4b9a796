"""Starting, limiting and sandboxing the workers that run student code."""
