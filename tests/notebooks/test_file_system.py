import pytest

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.notebooks.file_system import FileSystem
from headrace.notebooks.workspace import Workspace

ROOT = "/Volumes/shop/raw/drop"


@pytest.fixture
def fs(tmp_path):
    project = tmp_path / "work" / "project"
    (tmp_path / "mounted").mkdir()
    project.mkdir(parents=True)
    files = FileSystem(Home(project / ".headrace", mounts={"a.b.c": tmp_path / "mounted"}), Workspace.of(project, None))
    files.put(f"{ROOT}/in/a.txt", "åa")
    files.put(f"dbfs:{ROOT}/in/deep/b.txt", "b")
    return files


def tree(fs, folder=ROOT):
    found = [tree(fs, entry.path) if entry.isDir() else [entry.path] for entry in fs.ls(folder)]
    return [path.removeprefix(f"dbfs:{ROOT}/") for paths in found for path in paths]


def test_ls_spells_paths_as_databricks_does(fs):
    assert [entry[:3] for entry in fs.ls(f"{ROOT}/in/")] == [
        (f"dbfs:{ROOT}/in/a.txt", "a.txt", 3),
        (f"dbfs:{ROOT}/in/deep/", "deep/", 0),
    ]
    assert [entry.name for entry in fs.ls(f"{ROOT}/in/a.txt")] == ["a.txt"]
    assert fs.ls("/") == []


def test_a_mounted_folder_and_the_project_are_reached(fs, tmp_path):
    fs.put("/Volumes/a/b/c/x", "x")
    fs.cp("/Volumes/a/b/c/x", "file:/Workspace/Shared/project/y")

    assert (tmp_path / "mounted/x").read_text() == (tmp_path / "work/project/y").read_text() == "x"
    assert fs.ls("/Volumes/a/b/c")[0].path == "dbfs:/Volumes/a/b/c/x"
    assert fs.ls(f"file:{tmp_path}/work")[0].path == f"file:{tmp_path}/work/project/"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("cp", "in/a.txt", "new/c.txt"), ["in/a.txt", "in/deep/b.txt", "new/c.txt"]),
        (("cp", "in/a.txt", "in/deep"), ["in/a.txt", "in/deep/a.txt", "in/deep/b.txt"]),
        (("cp", "in", "out", True), ["in/a.txt", "in/deep/b.txt", "out/a.txt", "out/deep/b.txt"]),
        (("mv", "in/a.txt", "done/"), ["done/a.txt", "in/deep/b.txt"]),
        (("mv", "in", "done/today", True), ["done/today/a.txt", "done/today/deep/b.txt"]),
        (("mv", "in/deep", "in", True), ["in/a.txt", "in/b.txt"]),
        (("rm", "in/a.txt"), ["in/deep/b.txt"]),
        (("rm", "", True), []),
    ],
)
def test_changes(fs, call, expected):
    method, *arguments = call

    assert getattr(fs, method)(*(f"{ROOT}/{part}" if isinstance(part, str) else part for part in arguments)) is True
    assert tree(fs) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fs: fs.ls(f"{ROOT}/gone"), f"java.io.FileNotFoundException: No such file or directory {ROOT}/gone"),
        (lambda fs: fs.put(f"{ROOT}/in/a.txt", "new"), "FileAlreadyExistsException"),
        (lambda fs: fs.put(f"{ROOT}/in", "new", True), f"Is a directory: '{ROOT}/in'"),
        (lambda fs: fs.rm(f"{ROOT}/in"), "unless recurse"),
        (lambda fs: fs.cp(f"{ROOT}/in", f"{ROOT}/out"), "unless recurse"),
        (lambda fs: fs.mv(f"{ROOT}/in", f"{ROOT}/in/deep", True), "into itself"),
        (lambda fs: fs.mv(f"{ROOT}/in/a.txt", f"{ROOT}/in"), "into itself"),
        (lambda fs: fs.rm("/Volumes/shop", True), "not inside a volume"),
        (lambda fs: fs.rm("", True), "empty string"),
        (lambda fs: fs.ls("s3://bucket/x"), "does not support `s3://` paths"),
    ],
)
def test_a_refused_call_changes_nothing(fs, call, message):
    with pytest.raises((OSError, ValueError, HeadraceError)) as caught:
        call(fs)

    assert message in str(caught.value)
    assert (tree(fs), fs.head(f"{ROOT}/in/a.txt")) == (["in/a.txt", "in/deep/b.txt"], "åa")


def test_moving_a_folder_up_keeps_a_subfolder_of_its_own_name(fs):
    fs.put(f"{ROOT}/in/deep/deep/c.txt", "c")

    fs.mv(f"{ROOT}/in/deep", f"{ROOT}/in", True)

    assert tree(fs) == ["in/a.txt", "in/b.txt", "in/deep/c.txt"]


def test_a_folder_that_holds_the_project_is_not_removed(fs, tmp_path):
    with pytest.raises(HeadraceError, match="UNSAFE_REMOVAL"):
        fs.rm(str(tmp_path / "work"), True)


def test_small_calls(fs):
    assert fs.rm(f"{ROOT}/gone") is False
    assert fs.head(f"{ROOT}/in/a.txt", 2) == "å"
    assert fs.put(f"{ROOT}/in/a.txt", "new", overwrite=True) and fs.head(f"{ROOT}/in/a.txt") == "new"
    assert fs.mkdirs("dbfs:/x/y") and fs.ls("/dbfs/x")[0].path == "dbfs:/x/y/"
