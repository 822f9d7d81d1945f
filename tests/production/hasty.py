"""`diurnal serve` with a scheduler that waits for nothing, to keep the tests short."""

import sys

HASTY = (sys.executable, __file__, "serve")

if __name__ == "__main__":
    from app.cli.main import cli
    from app.service.forecasting import training
    from app.service.runtime import schedule

    training.PAUSE = 0
    schedule.JOBS = {name: (job, 1) for name, (job, _) in schedule.JOBS.items()}
    cli()
