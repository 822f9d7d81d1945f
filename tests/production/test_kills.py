from tests.production.kills import Trial


def survive(trial):
    assert list(trial.run(2)) == [1, 2]
    assert all(trial.cut_short.values())


def test_kill_9_loses_nothing_on_sqlite(tmp_path, log):
    survive(Trial(f"sqlite:///{tmp_path}/diurnal.db", log))


def test_kill_9_of_service_and_server_loses_nothing_on_postgresql(postgres, log):
    survive(Trial(postgres.url, log, postgres))
