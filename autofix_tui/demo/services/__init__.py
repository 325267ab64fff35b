"""What runs on the demo's hosts. Each module is a program that needs only the standard library.

A service takes its listening socket as standard input, so it can be called from its first instant.
"""
