import json

from armnn_deploy.check.bench_report import BenchReport, bench_html, bench_text
from armnn_deploy.check.measuring import Latency, Measurement, OperatorCost
from armnn_deploy.check.peers.peer_measuring import PeerResult


def test_percentiles_are_nearest_ranks_of_the_warm_inferences():
    assert Latency.of([900, *range(200, 0, -1)]) == Latency(900, 1, 100, 180, 198, 200)
    assert Latency.of([9, 4]) == Latency(9, 4, 4, 4, 4, 4)


def test_latencies_are_compared_at_the_same_number_of_threads():
    medians = {("tuned", 1): 10.0, ("tuned", 4): 4.0, ("stock", 1): 50.0, ("stock", 4): 16.0}
    measurements = tuple(
        Measurement(*column, latency_ms=Latency.of([99.0, median]))
        for column, median in medians.items()
    )
    result = BenchReport(1, (), "model\x1b[2J", "board", "root@board", False, 1, measurements)
    for shown in (bench_text(result), bench_html(result)):
        assert "On 1 thread, the tuned kernels take 0.20 times the median time" in shown
        assert "On 4 threads, the tuned kernels take 0.25 times the median time" in shown
        assert "instruction" not in shown
        assert "\x1b" not in shown
    assert json.loads(result.to_json())["emulated"] is False


def test_the_peer_has_a_column_and_cycles_are_called_estimates():
    costs = (OperatorCost(0, "CONV_2D", "CpuAcc", 900),)
    ours = Measurement("tuned", 1, None, 1000, 100, costs, 600, peak_memory_bytes=4096)
    theirs = Measurement("peer", 1, instructions=2000, estimated_cycles=500)
    peer = PeerResult("XNNPACK", (theirs,), (), agrees=True)
    result = BenchReport(1, (), "model", "board", "qemu", True, None, (ours,), peer, "a model")
    for shown in (bench_text(result), bench_html(result)):
        assert "0.50 times the instructions of the peer, XNNPACK, and an estimated 1.20" in shown
        assert "Cycles are estimates from a model" in shown
        assert "first result" not in shown
    rows = [" ".join(line.split()) for line in bench_text(result).splitlines()]
    assert {"0 CONV_2D CpuAcc 900 -", "total 1,000 2,000", "peak memory, bytes 4,096 -"} < {*rows}
