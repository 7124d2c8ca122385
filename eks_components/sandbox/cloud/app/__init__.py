"""The server: it reads each request, and has a model, moto or the control API answer it."""
