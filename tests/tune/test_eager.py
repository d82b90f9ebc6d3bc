from doe.plan.mpi.catalog import EAGER_LEVELS
from doe.tune.live.eager import advise, narrowed, read_histogram


def test_the_histogram_sums_the_pairs_of_ranks():
    text = "# POINT TO POINT\nE\t0\t1\t9 bytes\t4 msgs sent\t1,1,0,2,0\nI\t0\t1\t25 bytes\t5 msgs sent\n"
    assert read_histogram(text + "E\t1\t0\t4 bytes\t1 msgs sent\t0,0,0,1,0\nC\t0\t1\t25 bytes\t5 msgs sent") == {
        1: 1,
        4: 3,
    }


def test_the_range_is_the_narrowest_that_holds_most_small_messages():
    advice = advise({8: 100_000, 256: 50, 4096: 500, 8192: 400, 32768: 50})
    assert advice.sizes == (4096, 16384)
    assert narrowed(EAGER_LEVELS, "default", advice) == ["default", "4096", "8192", "16384", "32768"]


def test_the_limit_is_left_alone_below_thirty_percent_of_the_bytes():
    assert advise({1024: 3 * 64, 65536: 7}).sizes == (1024, 2048)
    advice = advise({1024: 3 * 64 - 1, 65536: 7})
    assert narrowed(EAGER_LEVELS, "default", advice) == ["default"]


def test_messages_that_are_eager_under_any_limit_give_nothing_to_tune():
    assert advise({8: 1000}).sizes is None
