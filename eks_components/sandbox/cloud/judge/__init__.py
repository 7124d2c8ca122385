"""What watches the cloud: its calls, its history and what is left in it."""
