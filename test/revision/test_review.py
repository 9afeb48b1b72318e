import pytest

from icarus_ros.api import Status
from support.lab import CONCEPTS, Lab, Revision, domain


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


def test_an_effect_that_lags_the_action_is_seen_while_the_agent_rests(tmp_path):
    class Slow(Lab):
        def percepts(self):
            for jar in self.jars.values():
                jar["age"] = jar.get("age", 0) + (jar["full"] == "yes")
                jar["wet"] = "yes" if jar["age"] > 5 else "no"
            return super().percepts()

    bag = Slow().record(tmp_path / "bag", 8, rest=10)
    assert Revision(domain(), bag).findings() == {"+:adds (wet ?jar)"}
