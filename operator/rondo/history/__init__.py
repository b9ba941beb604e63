"""The record of instances and its encoding in status. Pure."""
