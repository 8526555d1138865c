from armnn_deploy.link.workspace import working_for


def test_a_work_folder_goes_with_its_output_folder_unless_it_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "cache"))
    with working_for(tmp_path / "old") as old:
        (tmp_path / "old").rmdir()
        with working_for(tmp_path / "second"):
            assert old.exists()
    with working_for(tmp_path / "third"):
        assert not old.exists()
