"""The local cluster takes work only from the process that started it."""

import pytest
import requests
from distributed import Client, Security

from driftcup.comparison.cluster import connected


def test_another_user_of_the_machine_can_neither_send_work_nor_read_its_pages():
    with connected(1, None, 1, 1, print) as client:
        assert client.submit(abs, -1).result() == 1
        place = client.scheduler.address.partition("://")[2]
        for protocol, security in [("tcp", None), ("tls", Security.temporary())]:
            with pytest.raises(OSError):
                Client(f"{protocol}://{place}", security=security, timeout=1, set_as_default=False)
        (stranger := requests.Session()).trust_env = False
        port = client.scheduler_info()["services"]["dashboard"]
        assert stranger.get(f"http://127.0.0.1:{port}/info/main/logs.html").status_code == 404
