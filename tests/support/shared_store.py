"""Engines that share a store."""

import shutil

from tests.support.engine import Engine


def colleague(engine):
    """Another engine on the same store, as on a second jump host."""
    other = Engine(**{name: engine.settings[name] for name in ("gate", "ssh", "hosts", "store")})
    shutil.copy(engine.paths.audit_key, other.paths.audit_key)
    return other
