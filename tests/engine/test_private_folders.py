"""The modes of the home and of the cache."""

import os

import pytest

from headrace.home import Home
from headrace.session import open_session
from headrace.state.database import open_database
from headrace.state.locks import file_lock
from headrace.storage.user_cache import cache_folder


@pytest.fixture(autouse=True)
def generous_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize(
    "first_use",
    [lambda home: open_database(home).dispose(), lambda home: file_lock(home, "a"), lambda h: open_session(h).close()],
)
def test_a_new_home_is_private_and_ignored_by_git(tmp_path, first_use):
    first_use(home := Home(tmp_path / "new" / "home"))

    assert (mode(home.root), (home.root / ".gitignore").read_text()) == (0o700, "*\n")


def test_an_existing_home_keeps_its_modes(home):
    home.root.mkdir(0o775)
    open_database(home).dispose()

    assert (mode(home.root), mode(home.locks)) == (0o775, 0o775)


@pytest.mark.parametrize(("parent", "expected"), [(0o2775, 0o770), (0o2755, 0o700), (0o1777, 0o700)])
def test_a_new_home_in_a_teams_folder_is_open_to_that_team_alone(home, parent, expected):
    home.root.parent.chmod(parent)
    home.create()

    assert mode(home.root) == expected


@pytest.mark.parametrize(("variable", "expected"), [("HEADRACE_CACHE", 0o775), ("HOME", 0o700)])
def test_the_cache_is_private_even_if_an_earlier_version_made_it(tmp_path, monkeypatch, variable, expected):
    for name in ("HEADRACE_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path / "new"))
    folder = cache_folder("spark")
    assert folder.is_relative_to(tmp_path) and mode(folder) == mode(folder.parent) == 0o700

    for each in (folder, folder.parent):
        each.chmod(0o775)

    assert (mode(cache_folder("spark")), mode(folder.parent)) == (0o700, expected)
