"""The HTTP service: Annif's REST API, a JSON API of our own, and the page for editors."""
