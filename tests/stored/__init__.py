"""Objects as each release left them in a real cluster. Every later release must open them, so no file here is edited.

`python -m tests.stored` adds the file of the current version; tests/unit/test_stored.py reads them all.
"""
