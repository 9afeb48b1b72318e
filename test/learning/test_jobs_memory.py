"""Memory belongs to one job, and follows it through edits and moves."""

import shutil

import pytest

from icarus_ros.api import Executive, IcarusError
from support.painter import DOMAIN, QUICK, paint_north, painter


def install(folder, text=DOMAIN):
    folder.mkdir()
    (folder / "domain.icarus").write_text(text)
    return folder / "domain.icarus"


def test_domains_with_one_name_in_two_folders_have_a_memory_each(tmp_path, caplog):
    jobs = [install(tmp_path / name) for name in ("a", "b")]
    assert [paint_north(tmp_path, domain=job) for job in jobs] == [["north"], ["north"]]
    assert "starts with a new memory" in caplog.text
    assert [paint_north(tmp_path, domain=job) for job in jobs] == [[], []]


def test_one_domain_with_other_facts_is_another_job(tmp_path):
    domain = install(tmp_path / "a")
    paint_north(tmp_path, domain=domain)
    with painter(tmp_path, print, domain, facts="(bare east)") as other:
        assert other.step([]).beliefs.texts() == ["(bare east)"]
    assert paint_north(tmp_path, domain=domain) == []


def test_facts_that_differ_in_part_are_refused_until_the_user_says_whose_memory_it_is(tmp_path):
    paint_north(tmp_path)
    with pytest.raises(IcarusError, match="unclear whether this job's memory is"):
        paint_north(tmp_path, facts="(bare north)")
    assert paint_north(tmp_path, facts="(bare north)", forget=True) == ["north"]
    assert paint_north(tmp_path, facts="(bare north)") == []
    assert paint_north(tmp_path) == []


def test_a_later_start_needs_no_facts(tmp_path):
    paint_north(tmp_path)
    assert paint_north(tmp_path, facts=()) == []
    assert paint_north(tmp_path) == []


def test_two_domains_given_as_text_have_a_memory_each(tmp_path):
    paint_north(tmp_path)
    sprayed = []
    text = DOMAIN.replace("(paint ", "(spray ").replace("*paint", "*spray")
    options = {"experience": tmp_path / "e.sqlite", "facts": "(bare north) (bare south)", **QUICK}
    with Executive(text, {"spray": sprayed.append}, **options) as other:
        other.run(list, goal="(painted north)")
    assert (sprayed, paint_north(tmp_path)) == (["north"], [])


def test_an_edited_domain_keeps_its_memory_and_takes_the_facts_of_a_new_concept(tmp_path):
    paint_north(tmp_path)
    text = DOMAIN + "(damp (?w) :remembered true)"
    facts = "(bare north) (bare south) (damp west)"
    with painter(tmp_path, print, text, facts) as edited:
        assert edited.step([]).beliefs.texts() == ["(bare south)", "(damp west)", "(painted north)"]


def test_links_and_relative_paths_lead_to_the_same_memory(tmp_path, monkeypatch):
    domain = install(tmp_path / "a")
    paint_north(tmp_path, domain=domain)
    (tmp_path / "other.icarus").symlink_to(domain)
    (tmp_path / "a" / "link.sqlite").symlink_to(tmp_path / "e.sqlite")
    monkeypatch.chdir(tmp_path / "a")
    assert paint_north(tmp_path, domain="../other.icarus", experience="link.sqlite") == []


def test_a_moved_job_takes_its_memory_along(tmp_path):
    paint_north(tmp_path, domain=install(tmp_path / "a"))
    moved = (tmp_path / "a" / "domain.icarus").rename(tmp_path / "walls.icarus")
    assert paint_north(tmp_path, domain=moved) == []


def test_a_job_that_is_moved_and_edited_is_refused_until_its_memory_is_renamed(tmp_path):
    paint_north(tmp_path, domain=install(tmp_path / "a"))
    shutil.rmtree(tmp_path / "a")
    domain = install(tmp_path / "b", DOMAIN + "; edited")
    with pytest.raises(IcarusError, match="rename that file to") as refusal:
        paint_north(tmp_path, domain=domain)
    (file,) = tmp_path.glob("*.memory.json")
    file.rename(str(refusal.value).partition("rename that file to ")[2].partition(";")[0])
    assert paint_north(tmp_path, domain=domain) == []


def test_a_link_that_now_leads_to_another_release_is_refused(tmp_path):
    link = tmp_path / "current"
    link.symlink_to(install(tmp_path / "1").parent)
    paint_north(tmp_path, domain=link / "domain.icarus")
    link.unlink()
    link.symlink_to(install(tmp_path / "2").parent)
    with pytest.raises(IcarusError, match="unclear"):
        paint_north(tmp_path, domain=link / "domain.icarus")


@pytest.mark.parametrize(
    ("first", "edited"),
    [("(= (stock) 5)", "(= (stock) 20)"), ("(at r dock)", "(at r lab)")],
)
@pytest.mark.parametrize("unchanged", ["", "(bare north)"])
def test_a_changed_value_or_place_never_makes_another_job(tmp_path, first, edited, unchanged):
    text = DOMAIN + "(stock () :remembered true :value 0) (at (?r ?p) :remembered true)"
    with painter(tmp_path, print, text, f"{first} {unchanged}") as executive:
        executive.tell("(painted south)")
    with pytest.raises(IcarusError, match="unclear") as refusal:
        painter(tmp_path, print, text, f"{edited} {unchanged}")
    assert f"have lost {first}, and the facts have gained {edited}" in str(refusal.value)
