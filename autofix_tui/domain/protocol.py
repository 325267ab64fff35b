"""What the client and the server must spell alike."""

PREFIX = "/api/v1"
VERSION_HEADER = "Autofix-Version"
AGENT_HEADER = "Autofix-Agent"

MAX_REPORT_BYTES = 4 << 20
MAX_IMAGE_BYTES = 20 << 20
MAX_MAIL_BYTES = 40 << 20
MAX_IMPORT_BYTES = 256 << 20

LONGEST_WAIT = 10**6
"""In seconds: longer than any run."""
