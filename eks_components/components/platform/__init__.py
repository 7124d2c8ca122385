"""The composition of all the other components from one spec."""
