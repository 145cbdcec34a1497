"""Bytes, files and streams to text."""
