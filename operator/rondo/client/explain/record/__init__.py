"""What a job has run: its record, its tries and their output."""
