"""Facts that every layer may use, the sandbox included. They import nothing else of this package."""
