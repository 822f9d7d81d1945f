"""python health.py PORT PATH: succeed if this container answers there. The image has no curl."""

import sys
from http.client import HTTPConnection

port, path = sys.argv[1:]
connection = HTTPConnection("127.0.0.1", int(port))
connection.request("GET", path)
sys.exit(connection.getresponse().status != 200)
