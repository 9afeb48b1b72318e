import pytest

from icarus_ros.api import Percept, Status
from support.lab import CONCEPTS, Lab, Revision, domain, fills


def splashes(jar, rng):
    jar.update(full="yes", wet="yes", fresh="no")


@pytest.fixture(scope="module")
def splashed(tmp_path_factory):
    return Lab(splashes).record(tmp_path_factory.mktemp("lab") / "bag", 12)


def test_undeclared_effects_are_added_and_the_experience_is_kept(splashed):
    revision = Revision(domain(), splashed)
    assert revision.findings() == {"+:adds (wet ?jar)", "+:deletes (fresh ?jar)"}
    assert revision.keeps_key
    assert Revision(revision.text, splashed).text == revision.text


def test_a_concept_that_was_added_after_the_recording_counts(splashed):
    text = domain() + "(stale (?jar) :percepts ((jar ?jar fresh no)))"
    assert "+:adds (stale ?jar)" in Revision(text, splashed).findings()


def test_what_inference_foresees_or_memory_holds_is_not_proposed(splashed):
    text = domain(":adds ((full ?jar) (wet ?jar) (logged ?jar)) :deletes ((fresh ?jar))")
    text += """(logged (?jar) :remembered true) (ready (?jar) :positives ((full ?jar)))
    (messy (?jar) :percepts ((jar ?jar capped ?c)) :positives ((wet ?jar)) :tests ((= ?c no)))"""
    assert Revision(text, splashed).text == text


@pytest.mark.parametrize("label", ["", ":id mine"])
def test_an_effect_that_made_every_attempt_fail_is_removed_with_that_experience(tmp_path, label):
    wrong = domain(f":adds ((full ?jar) (capped ?jar)) {label}")
    revision = Revision(wrong, Lab().record(tmp_path / "bag", 8, wrong))
    assert revision.findings() == {"-:adds (capped ?jar)"}
    assert not revision.keeps_key


def test_a_skill_that_never_works_keeps_its_effects(tmp_path):
    revision = Revision(domain(), Lab(lambda jar, rng: None).record(tmp_path / "bag", 10))
    assert revision.text == domain()
    assert "may never have worked" in revision.notes[0]


def test_a_skill_with_no_effects_gets_a_first_model_though_its_server_hides_failures(tmp_path):
    def mostly(jar, rng):
        if rng.random() < 0.7:
            splashes(jar, rng)

    revision = Revision(domain(""), Lab(mostly).record(tmp_path / "bag", 20, domain("")))
    assert revision.findings() == {
        "+:adds (full ?jar)",
        "+:adds (wet ?jar)",
        "+:deletes (fresh ?jar)",
        "+:conds (fresh ?jar)",
    }


def test_a_few_attempts_change_nothing_and_that_is_said(tmp_path):
    revision = Revision(domain(), Lab(splashes).record(tmp_path / "bag", 3))
    assert revision.text == domain()
    assert "+:adds (wet ?jar)" in revision.findings(sure=False)
    assert "too little evidence" in revision.notes[0]


@pytest.mark.parametrize("seed", range(4))
def test_chance_failures_and_occasional_changes_give_no_change(tmp_path, seed):
    def erratic(jar, rng):
        jar["full"], jar["wet"] = ("yes" if rng.random() < p else "no" for p in (0.7, 0.5))

    def varied(rng):
        return {f"size{n}": rng.random() for n in range(8)} | {"capped": rng.choice(["yes", "no"])}

    bag = Lab(erratic, varied, seed=seed).record(tmp_path / "bag", 40)
    assert Revision(domain(), bag).findings() == set()


def test_a_disturbance_does_not_hide_an_effect(tmp_path):
    def once_dry(jar, rng):
        jar.update(full="yes", wet="no" if len(lab.jars) == 7 else "yes")

    lab = Lab(once_dry)
    assert Revision(domain(), lab.record(tmp_path / "bag", 30)).findings() == {"+:adds (wet ?jar)"}


def test_an_object_that_goes_missing_is_no_evidence(tmp_path):
    def carried_off(jar, rng):
        jar["gone"] = "yes"

    blind = CONCEPTS + "(fill (?jar) :action ((*fill ?jar)))"
    lab = Lab(carried_off, unseen=lambda jar: "gone" in jar)
    revision = Revision(domain(":adds ((full ?jar))"), lab.record(tmp_path / "bag", 8, blind))
    assert revision.trials.used == 8
    assert "no attempt had to change it" in revision.notes[0]


def test_a_literal_that_separates_failures_becomes_a_condition(tmp_path):
    def needs_open(jar, rng):
        jar["full"] = "no" if jar["capped"] == "yes" else "yes"

    lab = Lab(needs_open, lambda rng: {"capped": rng.choice(["yes", "no"]), "size": rng.random()})
    revision = Revision(domain(), bag := lab.record(tmp_path / "bag", 30))
    assert revision.findings() == {"+:conds (not (capped ?jar))"}
    assert not revision.keeps_key
    again = Revision(revision.text, bag)
    assert again.text == revision.text
    assert list(again.trials.left_out) == ["this domain's fill would not have started"]


@pytest.mark.parametrize("pattern", [":percepts ((jar ?jar))", ""])
def test_limits_are_put_on_an_attribute_that_the_skill_did_not_read(tmp_path, pattern):
    def fits(jar, rng):
        if not 2 < jar["width"] < 7:
            return Status.ABORTED
        return splashes(jar, rng)

    bag = Lab(fits, lambda rng: {"width": rng.uniform(0, 10)}).record(tmp_path / "bag", 60)
    text = domain(":adds ((full ?jar) (wet ?jar)) :deletes ((fresh ?jar))")
    revision = Revision(text.replace(":percepts ((jar ?jar))", pattern), bag)
    limits = {f.split()[1][1]: float(f.split()[3][:-1]) for f in revision.findings()}
    assert limits == {">": pytest.approx(2, abs=0.5), "<": pytest.approx(7, abs=0.5)}
    assert ":percepts ((jar ?jar width ?jar-width))" in revision.text


def test_a_bag_given_twice_counts_once_and_simulation_says_nothing_of_a_robot(splashed, tmp_path):
    simulated = Lab().record(tmp_path / "bag", 30, origin="simulated")
    revision = Revision(domain(), splashed, simulated, splashed)
    assert revision.trials.used == 12
    assert revision.trials.left_out == {"read already": 12, "simulated, among real ones": 30}
    assert "+:adds (wet ?jar)" in revision.findings()


def aging(attribute, ages, does=fills):
    """A lab in which an attribute is `yes` at some ages."""
    lab = Lab(does)
    lab.ages = lambda jar: jar.update({attribute: "yes" if jar["age"] in ages else "no"})
    return lab


def test_an_effect_that_lags_the_action_is_seen_while_the_agent_rests(tmp_path):
    bag = aging("wet", range(6, 999)).record(tmp_path / "bag", 8, rest=10)
    assert Revision(domain(), bag).findings() == {"+:adds (wet ?jar)"}


def test_an_effect_that_the_agent_saw_stays_though_it_does_not_last(tmp_path):
    text = domain(":adds ((full ?jar) (wet ?jar))")
    revision = Revision(text, aging("wet", range(1, 6)).record(tmp_path / "bag", 8, text))
    assert (revision.text, revision.reviews[0].worked) == (text, 8)


@pytest.mark.parametrize("max_tries", [1, 2])
def test_an_effect_that_comes_after_settle_time_stays_and_that_is_said(tmp_path, max_tries):
    text = domain(":adds ((full ?jar) (wet ?jar))")
    lab = aging("wet", range(40, 999))
    revision = Revision(text, lab.record(tmp_path / "bag", 8, text, rest=50, max_tries=max_tries))
    assert revision.text == text
    assert "only after settle_time, in 8 of 8" in revision.notes[0]


def test_a_late_effect_is_not_put_down_to_the_next_step(tmp_path):
    def next_thing(jar, rng):
        jar["capped" if jar["full"] == "yes" else "full"] = "yes"

    text = domain() + "(cap (?jar) :action ((*cap ?jar)) :adds ((capped ?jar)))"
    text += "(both (?jar) :skills ((fill ?jar) (cap ?jar)))"
    bag = aging("wet", range(6, 999), next_thing).record(tmp_path / "bag", 8, text, skill="both")
    assert Revision(text, bag).text == text


def test_an_effect_that_is_rare_for_want_of_a_condition_stays(tmp_path):
    def splashes_unless_capped(jar, rng):
        jar.update(wet="yes", full="no" if jar["capped"] == "yes" else "yes")

    lab = Lab(splashes_unless_capped, lambda rng: {"capped": "yes" if len(lab.jars) % 15 else "no"})
    text = domain(":adds ((full ?jar) (wet ?jar))")
    revision = Revision(text, lab.record(tmp_path / "bag", 45, text))
    assert revision.text == text
    assert revision.findings(sure=False) == {"+:conds (not (capped ?jar))"}


def test_an_outage_puts_no_limit_on_what_drifts(tmp_path):
    def until_it_breaks(jar, rng):
        return Status.ABORTED if len(lab.jars) > 20 else fills(jar, rng)

    lab = Lab(until_it_breaks, lambda rng: {"serial": len(lab.jars)})
    revision = Revision(domain(), lab.record(tmp_path / "bag", 30))
    assert revision.text == domain()
    assert "in a row" in revision.reviews[0].findings[0].evidence


def test_an_effect_on_an_object_that_the_domain_never_names_is_found(tmp_path):
    class Shelved(Lab):
        def percepts(self):
            here = "Tap" if self.jars[f"jar-{len(self.jars) - 1}"]["full"] == "yes" else "shelf"
            return [*super().percepts(), Percept("robot", "me", {"at": here})]

    text = domain() + "(at (?place) :percepts ((robot ?robot at ?place)))"
    revision = Revision(text, bag := Shelved().record(tmp_path / "bag", 8, rest=10))
    assert revision.findings() == {"+:adds (at tap)"}
    assert Revision(revision.text, bag).findings() == {"+:clears (at ?other)"}


def test_a_belief_that_flickers_among_other_objects_is_not_taken_for_cleared(tmp_path):
    lab = Lab()
    lab.ages = lambda jar: jar.update(wet="yes" if lab.rng.random() < 0.05 else "no")
    assert Revision(domain(), lab.record(tmp_path / "bag", 40)).findings() == set()


def test_an_object_that_always_disappears_is_declared_removed(tmp_path):
    class Discarding(Lab):
        def percepts(self):
            return [each for each in super().percepts() if each.attributes["full"] == "no"]

    revision = Revision(domain(""), Discarding().record(tmp_path / "bag", 8, domain("")))
    assert revision.findings() == {"+:removes ?jar"}
