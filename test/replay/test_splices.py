import pytest

from scene_categorizer.base.parameters import Parameters
from scene_categorizer.replay import labelled
from scene_categorizer.replay.cases import Case, Score
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.splices import PIECE_S, splices
from scene_categorizer.replay.tuning import Showing
from support.bags import country, drive, town, write_bag


def case(folder, scene, category):
    (folder / f"{category}.labels.csv").write_text(f"start_s,end_s,category\n0,8,{category}")
    return Case.of(labelled.load(Job(write_bag(folder / category, drive(16, scene, rate=2)))), [])


@pytest.mark.parametrize("scenes", [{"urban": town}, {"urban": town, "rural": country}], ids=len)
def test_the_slowest_filter_cannot_win_on_drives_that_never_change(tmp_path, scenes):
    cases = [case(tmp_path, scene, name) for name, scene in scenes.items()]
    joined = splices(cases, 12)
    assert len(joined) == len(scenes)

    def showing(settings):
        scores = [each.score(each.fused(settings), 0) for each in cases]
        return Showing(Score.total(scores), [splice.delay(settings) for splice in joined])

    usual, slow = showing(Parameters()), showing(Parameters(views_per_second=0.1, switch_odds=100))
    assert usual.score == slow.score
    assert max(usual.delays) <= 3
    assert set(slow.delays) == {PIECE_S}
    assert usual.cost < slow.cost


def test_the_start_of_a_stretch_is_not_scored_and_drives_can_count_alike(tmp_path):
    assert case(tmp_path, town, "urban").scored.tolist() == [False] * 6 + [True] * 10
    scores = [Score(90, 0, 90, 0, 0), Score(10, 10, 5, 5, 1)]
    assert (Score.total(scores).error, Score.total(scores, alike=True).error) == (0.1, 0.5)
    assert Score.total(scores, alike=True).wrong_when_valid == pytest.approx(1 / 3)
