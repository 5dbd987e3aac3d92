import hmac
import random
from collections import Counter
from itertools import accumulate, pairwise

import pytest
from scipy.stats import chisquare

from protocolkit.planning.allocation.keyed_random import KeyedRandom
from protocolkit.planning.allocation.lists import build_allocation_list, build_cluster_list, build_reading_orders
from protocolkit.planning.allocation.minimization import choose_next_slot
from protocolkit.planning.allocation.scheme import AllocationScheme, build_williams_design

DRAWS = KeyedRandom(b"an invented secret")


def build_scheme(method, slots, block_sizes=(2,), **strata):
    return AllocationScheme(
        method=method, headers=("arm",), slots=tuple(zip(slots)), block_sizes=block_sizes, strata=strata
    )


def list_arms(rows):
    return [row[-1] for row in rows[1:]]


def test_keyed_random_matches_documented_hmac():
    key = hmac.new(DRAWS.key, b'["list","north"]', "sha256").digest()
    expected = [int(hmac.new(key, counter, "sha256").hexdigest(), 16) % 1000 for counter in (b"1", b"2")]
    draws = DRAWS.derive_stream("list", "north")
    assert [draws.draw_integer(1000), draws.draw_integer(1000)] == expected


def test_shuffle_items_gives_uniform_permutations():
    draws = DRAWS.derive_stream("orders")
    counts = Counter(tuple(draws.shuffle_items("abcd")) for _ in range(6000))
    assert len(counts) == 24 and chisquare(list(counts.values())).pvalue > 0.001


def test_simple_allocation_keeps_ratio_only_on_average():
    sequence = "".join(list_arms(build_allocation_list(build_scheme("simple", "AAB"), DRAWS, 9000)))
    assert sequence.count("A") / 9000 == pytest.approx(2 / 3, abs=0.015)
    assert "BBBBB" in sequence


def test_block_allocation_varies_size_and_bounds_imbalance_per_stratum():
    rows = build_allocation_list(build_scheme("block", "AB", (4, 6), sex=("f", "m")), DRAWS, 2000)
    by_sex = [[row[-1] for row in rows if row[0] == sex] for sex in "fm"]
    assert by_sex[0][:50] != by_sex[1][:50]
    for sequence in by_sex:
        lead = list(accumulate(1 if arm == "A" else -1 for arm in sequence))
        assert (max(map(abs, lead)), lead[-1]) == (3, 0) and 2000 <= len(sequence) < 2006
        assert any(lead[3::4]) and any(lead[5::6])


def test_cluster_list_with_remainder_follows_ratio():
    lists = [
        list_arms(build_cluster_list(build_scheme("cluster", "AAB"), DRAWS.derive_stream(run), "wxyz"))
        for run in range(3000)
    ]
    assert {sequence.count("A") for sequence in lists} == {2, 3}
    for cluster_arms in zip(*lists, strict=True):
        assert cluster_arms.count("A") / 3000 == pytest.approx(2 / 3, abs=0.03)


@pytest.mark.parametrize("count", range(2, 8))
def test_williams_design_balances_period_and_carry_over(count):
    orders = build_williams_design("abcdefg"[:count])
    period_counts = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(period_counts), len(set(period_counts.values()))) == (count * count, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (count * (count - 1), 1)


@pytest.mark.parametrize("modalities", ["ab", "abc"])
def test_reading_orders_are_complete_and_counterbalanced(modalities):
    count = len(modalities)
    rows = build_reading_orders("uvwxyz", modalities, DRAWS, 12)[1:]
    assert len({(reader, case, modality) for reader, _, _, case, modality in rows}) == len(rows) == 72 * count
    assert len({(reader, session, case) for reader, session, _, case, _ in rows}) == len(rows)
    assert set(Counter((reader, session, modality) for reader, session, *_, modality in rows).values()) == {12 // count}
    assert set(Counter((session, case, modality) for _, session, _, case, modality in rows).values()) == {6 // count}
    assert len({tuple(row[3] for row in rows[start : start + 12]) for start in range(0, len(rows), 12)}) == 6 * count


def test_minimization_chooses_underrepresented_arm_with_probability_80_percent():
    earlier = [({"sex": "f", "site": "n"}, 0), ({"sex": "m", "site": "n"}, 0), ({"sex": "f", "site": "s"}, 1)]
    slots = [choose_next_slot(2, earlier, {"sex": "f", "site": "n"}, DRAWS.derive_stream(run)) for run in range(5000)]
    assert sum(slots) / 5000 == pytest.approx(0.8, abs=0.02)


def run_minimization(slots, count, run):
    people = random.Random(run)
    earlier = []
    for number in range(count):
        levels = {"sex": people.choice("fm"), "site": people.choice("nse")}
        earlier.append((levels, choose_next_slot(slots, earlier, levels, DRAWS.derive_stream(run, number))))
    return earlier


def test_minimization_balances_margins():
    leads = [
        sum(2 * slot - 1 for levels, slot in run_minimization(2, 100, run) if levels["sex"] == "f") for run in range(40)
    ]
    assert sum(lead**2 for lead in leads) / 40 < 8  # simple randomization gives 50


def test_minimization_with_unequal_ratio_keeps_it_at_every_step():
    for step in zip(*(run_minimization(3, 4, run) for run in range(3000)), strict=True):
        assert sum(slot < 2 for _, slot in step) / 3000 == pytest.approx(2 / 3, abs=0.03)
