"""What this process counts for Prometheus."""

from prometheus_client import Counter, Histogram

ACCEPTED = Counter("diurnal_readings_accepted", "Readings accepted.")
REJECTED = Counter("diurnal_readings_rejected", "Rows rejected.")
JOB_FAILURES = Counter("diurnal_job_failures", "Background work that failed.", ["job"])
LATENCY = Histogram("diurnal_request_seconds", "Time to reply.", ["method", "route", "status"])
