"""What a Pipeline becomes, and what it should do next. No I/O, and no clock."""
