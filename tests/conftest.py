import os

from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# No test may reach for the keys of whoever runs it.
os.environ.pop("SSH_AUTH_SOCK", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
