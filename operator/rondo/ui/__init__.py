"""The dashboard: a server on loopback, its JSON views, and the page that draws them."""
