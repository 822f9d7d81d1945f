"""What a reservoir's zones will draw: their forecasts, and the water that those leave out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.core.errors import BadInput, NotReady
from app.core.time import HOUR, MINUTE, SLOT, Instant
from app.forecasting.forecast import CONTEXT, expect
from app.metering.throughput import throughput_of
from app.metering.zone import Demand, Flag, demand
from app.service.forecasting import forecasts, models
from app.service.forecasting.forecasts import Issued
from app.store.engine.database import Database
from app.supply.config import HORIZON, STEP, STEPS
from app.supply.reservoir import Outflow, surge

CORRELATED_OVER = 6 * HOUR  # zones' errors of sums go together more than those of slots
BURST_WINDOW = 30 * MINUTE  # of the newest flows, which give a burst's present size


def outflow_of(database: Database, issued: Sequence[Issued], start: Instant) -> Outflow:
    if not issued:
        return Outflow(*np.zeros((3, STEPS)))
    try:
        forecasts.refuse_shared_meters([part.zone for part in issued], start)
    except BadInput as error:
        raise NotReady(str(error)) from error
    ends = 1 + np.arange(HORIZON // SLOT)
    means = forecasts.summed(database, issued, (0 * ends, ends), CORRELATED_OVER)
    volumes = np.stack([means.p10, means.flow, means.p90]) * ends * SLOT / HOUR
    outflow = Outflow.of(volumes, start % STEP // SLOT)

    # What cleaning keeps from a model still leaves the reservoir.
    bursts, surges = 0.0, []
    for part in issued:
        hour = part.start - part.start % HOUR
        past = demand(part.data, hour - CONTEXT, part.start)
        bursts += _running_burst(database, part, past)
        surges.append(surge(past.flow[: CONTEXT // SLOT]))
    return replace(outflow, flow=outflow.flow + bursts, surge=max(surges))


def _running_burst(database: Database, issued: Issued, past: Demand) -> float:
    """The m3/h by which the newest flows exceed the forecast, if they are left out of learning."""
    flow = throughput_of(past)
    newest = np.flatnonzero(~np.isnan(flow))[-BURST_WINDOW // SLOT :]
    if not len(newest) or past.flag[newest[-1]] != Flag.EXCLUDED:
        return 0.0
    newest = newest[past.flag[newest] == Flag.EXCLUDED]
    _, model = models.for_start(database, issued.zone, issued.start)
    origins = np.full(len(newest), issued.start)
    expected = expect(model, issued.data, past, origins, past.times[newest]).flow
    return max(float(np.mean(flow[newest] - expected)), 0.0)
