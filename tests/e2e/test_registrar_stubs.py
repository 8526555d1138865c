"""What an application sees of the stubs, static and shared."""

import pytest

from support.tool import WANDBOARD, deploy, emulate

APPLICATION = r"""
#include <armnn/ArmNN.hpp>
#include <armnn/BackendRegistry.hpp>
#include <armnn/Logging.hpp>
#include <cstdio>
#include <cstdlib>

// Stands in for the kernel's report of the CPU, on which CpuAcc decides.
extern "C" unsigned long getauxval(unsigned long) { return std::getenv("WITHOUT_NEON") ? 0 : ~0ul; }

struct Early {
    Early() {
        std::printf("before main: %zu\n", armnn::BackendRegistryInstance().Size());
        ARMNN_LOG(info) << "silent by default";
        armnn::ConfigureLogging(true, false, armnn::LogSeverity::Warning);
    }
} early;

int main() {
    ARMNN_LOG(warning) << "as configured";
    const auto runtime = armnn::IRuntime::Create({});
    const auto& usable = runtime->GetDeviceSpec().GetSupportedBackends();
    std::printf("CpuAcc %zu, CpuRef %zu\n", usable.count("CpuAcc"), usable.count("CpuRef"));
}
"""


@pytest.fixture(scope="module", params=["--static", "--shared"])
def application(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("early")
    (folder / "main.cpp").write_text(APPLICATION)
    (folder / "armnn-deploy.toml").write_text('name = "early"\nsources = ["main.cpp"]\n')
    deploy("build", "--target", WANDBOARD, "--out", "out", request.param, cwd=folder)
    return folder / "out" / "early"


def test_a_global_constructor_sees_the_backends_and_configures_the_log(application):
    assert emulate(application).stdout.splitlines() == [
        "before main: 2",
        "Warning: as configured",
        "CpuAcc 1, CpuRef 1",
    ]


def test_cpuacc_declines_where_neon_is_not_reported(application, monkeypatch):
    monkeypatch.setenv("WITHOUT_NEON", "1")
    assert emulate(application).stdout.splitlines()[-1] == "CpuAcc 0, CpuRef 1"
