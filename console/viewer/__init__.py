"""The pygame windows."""
