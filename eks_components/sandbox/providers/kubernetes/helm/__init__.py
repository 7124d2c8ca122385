"""`kubernetes:helm.sh/v3:Release`, through the real helm. No chart repository is ever dialled."""
