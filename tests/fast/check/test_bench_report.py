import json

from armnn_deploy.check.bench_report import BenchReport, bench_html, bench_text
from armnn_deploy.check.measuring import Latency, Measurement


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
