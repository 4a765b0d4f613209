"""The public functions: the only place where features are combined."""
