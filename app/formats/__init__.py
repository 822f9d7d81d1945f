"""Bytes to tables and back: files, gateway payloads, exports."""
