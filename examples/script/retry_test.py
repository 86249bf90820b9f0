#!/usr/bin/env python3
"""Tests a client against atlas-mock, using only Python's standard library.

    python3 examples/script/retry_test.py [COMMAND ...]

COMMAND starts the mock, and is "atlas-mock" by default.
"""

import json
import pathlib
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request


def population(base_url, postcode):
    """The code under test. It waits and tries again when it is refused."""
    url = f"{base_url}/data/population/value?{urllib.parse.urlencode({'postcode': postcode})}"
    for _ in range(3):
        try:
            with urllib.request.urlopen(url, timeout=30) as response:
                data = json.load(response)["data"]
                return data["area"]["name"], data["answer"]["value"]
        except urllib.error.HTTPError as error:
            if error.code != 429:
                raise
            time.sleep(int(error.headers["Retry-After"]))
    raise TimeoutError("refused three times")


def test_waits_when_refused(base_url):
    def control(method, route, body=None):
        url = urllib.parse.urljoin(base_url, "/_mock/" + route)
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(url, data, method=method), timeout=30) as response:
            return json.load(response)

    control("POST", "fixtures", json.loads(pathlib.Path(__file__).with_name("fixtures.json").read_text()))
    control("POST", "faults", {"route": "/data/*", "status": 429, "retry-after": 1, "count": 1})

    answer = population(base_url, "M1 1AE")
    assert answer == ("Testchester", 123456), answer

    log = control("GET", "requests")["requests"]
    for request in log:
        print(request["time"], request["status"], request["path"], "cost", request["cost"])
    assert [(request["status"], request["cost"]) for request in log] == [(429, 0), (200, 1)], log


if __name__ == "__main__":
    command = (sys.argv[1:] or ["atlas-mock"]) + ["--addr", "127.0.0.1:0", "--catalogue", "service", "--control"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
        try:
            # The mock prints its base URL once it is listening.
            test_waits_when_refused(mock.stdout.readline().strip() or sys.exit("the mock did not start"))
        finally:
            mock.terminate()
    print("ok")
