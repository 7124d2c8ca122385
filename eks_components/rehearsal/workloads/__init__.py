"""The user's applications in a rehearsal: read from files, applied, watched and judged."""
