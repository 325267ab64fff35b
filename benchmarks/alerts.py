"""Alerts in Alertmanager's batches, sent over TCP."""

import json

from tests.support.alertmanager import STARTED, alert, request
from tests.support.sshd import free_port

BATCH = 100
WORDING = [
    "/var/lib/data on {host} has {value}% space left",
    "{value}% of requests ended in 504 over 5m: upstream timed out (110: Connection timed out)",
    "Replication on {host} is {value} seconds behind",
    "OOM command not allowed when used memory > 'maxmemory' ({value} GB)",
]


def batch_of(fault, status="firing", started=STARTED):
    """One fault on a hundred hosts."""
    alerts = []
    for number in range(BATCH):
        host, labels = f"web-{number}", {"env": "prod", "job": "node", "severity": "warning"}
        labels["service"] = f"service-{fault}"
        each = alert(f"Fault{fault}", host, status=status, started=started, **labels)
        wording = WORDING[fault % len(WORDING)]
        each["annotations"]["description"] = wording.format(host=host, value=fault + number / 100)
        alerts.append(each)
    return json.dumps({"status": status, "alerts": alerts, "truncatedAlerts": 0})


class Sender:
    def __init__(self, folder):
        (folder / "token").write_text("storm")
        self.port = free_port()
        self.sections = {
            "listener": {"address": f"127.0.0.1:{self.port}"},
            "sources": {"alertmanager": {"token_file": str(folder / "token")}},
        }

    def send(self, batch):
        """Returns the ids of its tickets."""
        headers = {"Authorization": "Bearer storm"}
        status, reply = request(self.port, "POST", "/api/v1/alerts/alertmanager", batch, headers)
        assert status == 200, reply
        return [ticket["id"] for ticket in json.loads(reply)["tickets"]]
