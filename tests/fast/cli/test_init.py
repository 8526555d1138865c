import json
import re
import subprocess

import pytest
import yaml

from armnn_deploy.ship.new_project import WORKFLOW, init, own_git_url, pip_url
from armnn_deploy.target.project import load_project
from support.boards import board_file
from support.tool import WANDBOARD, deploy


def workflow_of(folder):
    return yaml.safe_load((folder / WORKFLOW).read_text())


@pytest.mark.parametrize(
    ("folder", "name"),
    [("doorbell", "doorbell"), ('my "app" 2', "my-app-2"), ("lib", "lib-app"), ("日本", "app")],
)
def test_any_folder_gives_a_project_that_loads(tmp_path, folder, name):
    init(tmp_path / folder, WANDBOARD, None)
    project = load_project(tmp_path / folder)
    (board,) = project.boards()
    assert (project.name, board.name) == (name, WANDBOARD)
    assert project.application(board).sources == (tmp_path / folder / "src/main.cpp",)


def test_a_board_file_is_named_from_the_project(tmp_path):
    board_file(tmp_path / "mine.toml")
    deploy("init", "app", "--target", "mine.toml", cwd=tmp_path)
    assert [board.name for board in load_project(tmp_path / "app").boards()] == ["mine"]


def test_nothing_is_written_if_a_file_is_in_the_way(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.cpp").write_text("mine")
    assert "would overwrite src/main.cpp" in deploy("init", ".", cwd=tmp_path, expect=2).stderr
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.parametrize("bad", [("--target", "armv7-wandbord"), ("--git-url", "a b; rm")])
def test_a_bad_option_writes_nothing(tmp_path, bad):
    deploy("init", "app", *bad, cwd=tmp_path, expect=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("https://example.org/a/tool.git@v1", "https://example.org/a/tool.git@v1"),
        ("git+https://example.org/tool\n", "https://example.org/tool"),
        ("https://me:secret@example.org/tool.git", "https://example.org/tool.git"),
        ("git@example.org:a/tool.git", "ssh://git@example.org/a/tool.git"),
        ("https://example.org/${{ secrets.X }}", None),
        ("", None),
    ],
)
def test_git_urls_as_people_paste_them(given, expected):
    assert pip_url(given) == expected


def test_a_tool_that_pip_took_from_git_pins_that_commit(tmp_path, monkeypatch):
    record = tmp_path / "armnn_deploy-0.1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: armnn-deploy\nVersion: 0.1.0\n")
    origin = {"url": "https://example.org/tool", "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert own_git_url() == "https://example.org/tool@abc123"


def test_the_workflow_installs_from_the_url_and_caches_by_the_libraries_key(tmp_path):
    deploy("init", tmp_path, "--git-url", "https://example.org/tool.git")
    workflow = workflow_of(tmp_path)
    assert workflow["env"] == {"TOOL_URL": "https://example.org/tool.git"}
    steps = workflow["jobs"]["build"]["steps"]
    (cache,) = [step for step in steps if step.get("uses", "").startswith("actions/cache")]
    step_id = re.search(r"steps\.(\w+)\.outputs\.key", cache["with"]["key"])[1]
    assert ["cache key" in step["run"] for step in steps if step.get("id") == step_id] == [True]


def test_without_a_url_the_workflow_stops_and_says_which_variable_to_set(tmp_path):
    init(tmp_path, WANDBOARD, None)
    workflow = workflow_of(tmp_path)
    assert workflow["env"] == {"TOOL_URL": "${{ vars.ARMNN_DEPLOY_GIT_URL }}"}
    scripts = "".join(step.get("run", "") for step in workflow["jobs"]["build"]["steps"])
    (install,) = [line for line in scripts.splitlines() if "TOOL_URL" in line]
    done = subprocess.run(["sh", "-c", install], env={"TOOL_URL": ""}, capture_output=True)
    assert b"set the variable ARMNN_DEPLOY_GIT_URL" in done.stderr


def test_the_workflow_builds_as_locked_and_keeps_the_symbols_apart(tmp_path):
    init(tmp_path, WANDBOARD, None)
    steps = workflow_of(tmp_path)["jobs"]["build"]["steps"]
    scripts = "".join(step.get("run", "") for step in steps)
    (options,) = re.findall("armnn-deploy build (.*)", scripts)
    assert {"--locked", "--package"} < set(options.split())
    release, symbols = (
        it["with"]["path"].split() for it in steps if "upload" in it.get("uses", "")
    )
    assert release == ["out/*/*.tar.gz"] and "out/*/*.debug" in symbols
