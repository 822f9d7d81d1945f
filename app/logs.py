"""One JSON object a line on standard error, from our code and from libraries alike."""

import logging

import structlog
from structlog.processors import CallsiteParameter, CallsiteParameterAdder


def configure(level: int = logging.INFO) -> None:
    """Only the first call in a process counts."""
    stamps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        CallsiteParameterAdder([CallsiteParameter.PROCESS]),
        structlog.processors.format_exc_info,  # plain tracebacks: local variables may hold keys
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        [*stamps, formatter.wrap_for_formatter], logger_factory=structlog.stdlib.LoggerFactory()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(structlog.processors.JSONRenderer(), foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler], level=level)
    logging.captureWarnings(True)
    # They chatter, and some log whole URLs, which can hold secrets.
    for name in ("alembic", "apprise", "apscheduler", "httpx", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
