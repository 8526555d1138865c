import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.logged import parallel_jobs


def test_more_jobs_than_cores_can_be_asked_for(monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_JOBS", " 500 ")
    assert parallel_jobs() == 500


@pytest.mark.parametrize("text", ["0", "-1", "many", "2.5"])
def test_a_faulty_number_of_jobs_is_named(monkeypatch, text):
    monkeypatch.setenv("ARMNN_DEPLOY_JOBS", text)
    with pytest.raises(InputError, match=f"ARMNN_DEPLOY_JOBS is {text}"):
        parallel_jobs()
