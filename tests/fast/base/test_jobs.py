from types import SimpleNamespace

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.jobs import parallel_jobs


def test_more_jobs_than_cores_can_be_asked_for(monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_JOBS", " 500 ")
    assert parallel_jobs() == 500


@pytest.mark.parametrize("text", ["0", "-1", "many", "2.5"])
def test_a_faulty_number_of_jobs_is_named(monkeypatch, text):
    monkeypatch.setenv("ARMNN_DEPLOY_JOBS", text)
    with pytest.raises(InputError, match=f"ARMNN_DEPLOY_JOBS is {text}"):
        parallel_jobs()


GB = 1 << 30


@pytest.mark.parametrize(
    ("membership", "files", "jobs"),
    [
        ("", {}, 64),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/", {"memory.max": 6 * GB, "memory.stat": f"anon {2 * GB}\nfile {4 * GB}"}, 4),
        ("0::/", {"memory.max": GB // 2}, 1),
        ("0::/ci/job", {"ci/memory.high": 5 * GB, "ci/job/memory.max": "max"}, 5),
        ("0::/ci/job", {"other/cpu.max": "100000 100000"}, 64),
        ("3:cpu,cpuacct:/docker/1f", {"cpu,cpuacct/cpu.cfs_period_us": 100000}, 64),
        (
            "3:cpu,cpuacct:/docker/1f",
            {"cpu,cpuacct/cpu.cfs_quota_us": 200000, "cpu,cpuacct/cpu.cfs_period_us": 100000},
            2,
        ),
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": 7 * GB}, 7),
    ],
)
def test_a_containers_limits_count(tmp_path, monkeypatch, membership, files, jobs):
    monkeypatch.delenv("ARMNN_DEPLOY_JOBS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=256 * GB))
    write_atomically(tmp_path / "proc/self/cgroup", f"{membership}\n")
    for name, content in files.items():
        write_atomically(tmp_path / "sys/fs/cgroup" / name, f"{content}\n")
    assert parallel_jobs(tmp_path) == jobs
