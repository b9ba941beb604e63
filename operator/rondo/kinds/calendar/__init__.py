"""What a Calendar reports."""
