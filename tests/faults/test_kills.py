from trials.killing import during_migration, under_writes


def test_nothing_that_was_acknowledged_is_lost(home):
    outcome = under_writes(home, rounds=4, seed=1)
    assert all(outcome.acknowledged.values()) and outcome.is_checker_sound
    assert not any(outcome.lost.values()) and not outcome.damaged


def test_a_migration_that_is_cut_short_is_done_again(tmp_path):
    assert not during_migration(tmp_path, rounds=2, seed=1).damaged
