"""The time-out that is counted in ticks."""

from ur5e_ik.safety.watchdog import Freshness, Watchdog


def test_a_message_is_new_for_one_tick_and_recent_until_the_time_out():
    watchdog = Watchdog(max_silent_ticks=3)
    assert watchdog.tick() is Freshness.STALE
    for _ in range(2):
        watchdog.feed()
        assert [watchdog.tick().name for _ in range(5)] == ["NEW", "RECENT", "RECENT", "STALE", "STALE"]
