"""Which of an alert's labels say what the fault is, and which only where or when it struck."""

from typing import Any, NamedTuple

from autofix_tui.intake.alerts.expressions import as_text
from autofix_tui.rules.signatures.vocabulary import listed

SUBJECTS = {
    **dict.fromkeys(listed("pod pod_name kubernetes_pod_name k8s_pod_name exported_pod"), "pod"),
    **dict.fromkeys(listed("user username"), "user"),
    "pid": "pid",
}
"""These go into the text under the name on the right, where they are masked and can be slots."""
PASSING = listed(
    """alertname alertstate severity priority level value prometheus prometheus_replica replica
    instance exported_instance instance_id host hostname host_name fqdn server_name node nodename
    node_name kubernetes_node ip host_ip pod_ip uid pod_uid container_id image_id
    pod_template_hash controller_revision_hash statefulset_kubernetes_io_pod_name"""
)
_NEVER_A_HOST = listed("service job app namespace container")


class Labels(NamedTuple):
    identifying: list[str]
    subjects: list[str]
    every: list[str]


def sort_labels(labels: dict[str, Any], host: str) -> Labels:
    """A label that is not known to be passing identifies: in doubt, two alerts differ."""
    found = Labels([], [], [])
    host_names = host, host.partition(":")[0]
    for name, value in sorted((as_text(name), as_text(value)) for name, value in labels.items()):
        if not value or name.startswith("__"):
            continue
        label, kind = f"{name}={value}", name.lower()
        found.every.append(label)
        if kind in SUBJECTS:
            found.subjects.append(f"{SUBJECTS[kind]}={value}")
        elif kind not in PASSING and (value not in host_names or kind in _NEVER_A_HOST):
            found.identifying.append(label)
    if "//" in host and (path := host.partition("//")[2].partition("/")[2]):
        found.identifying.append(f"path=/{path}")
    return found
