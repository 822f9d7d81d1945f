"""Issued forecasts are rounded and compressed."""

import numpy as np
import sqlalchemy as sa
from alembic import op

from app.store.forecasting.issued import SLOTS, IssuedForecast

revision = "0018"
down_revision = "0017"

issued = sa.table("issued_forecasts", *map(sa.column, ("zone_id", "start", "series")))
# Rows of float32: p10, flow, p90, and in the later ones the uncorrected flow.
IS_PLAIN = sa.func.length(issued.c.series).in_([3 * 4 * SLOTS, 4 * 4 * SLOTS])


def upgrade() -> None:
    connection = op.get_bind()
    for zone_id in connection.scalars(sa.select(issued.c.zone_id).distinct()).all():
        of_zone = issued.c.zone_id == zone_id
        for row in connection.execute(issued.select().where(of_zone, IS_PLAIN)).all():
            curves = np.frombuffer(row.series, "<f4").reshape(-1, SLOTS).astype(float)
            series = IssuedForecast(curves[:3], curves[3:].ravel()).to_bytes()
            this = issued.update().where(of_zone, issued.c.start == row.start)
            connection.execute(this.values(series=series))
