"""What a Backfill reports. Its job's passes do the work."""
