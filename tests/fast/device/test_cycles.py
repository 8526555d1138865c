import subprocess
from collections import Counter

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.cycles import Estimator
from armnn_deploy.device.flow import Block, Flow
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.target.board import load_board
from support.tool import WANDBOARD

# Two loops of six instructions. In the first each product waits for the one before.
PRODUCTS = r"""
#ifdef __aarch64__
#define PRODUCT(to, from) "fmul v" #to ".4s, v" #from ".4s, v" #from ".4s\n"
#else
#define PRODUCT(to, from) "vmul.f32 q" #to ", q" #from ", q" #from "\n"
#endif
#define LOOP(turns, body) \
    for (long n = turns; n;) __asm__ volatile("1:" body "subs %0, %0, #1\n bne 1b" : "+r"(n))

__attribute__((noipa)) void work(void) {
    LOOP(1000, PRODUCT(0, 0) PRODUCT(0, 0) PRODUCT(0, 0) PRODUCT(0, 0));
    LOOP(1100, PRODUCT(0, 8) PRODUCT(1, 8) PRODUCT(2, 8) PRODUCT(3, 8));
}

int main(void) {
    for (volatile int call = 0; call < 4; ++call) work();
}
"""


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        (WANDBOARD, "-mthumb -mfpu=neon"),
        (WANDBOARD, "-marm -mfpu=neon"),
        *((f"aarch64-raspberrypi{number}", "") for number in (3, 4, 5)),
    ],
)
def test_the_estimate_tells_apart_loops_that_count_alike(tmp_path, name, flags):
    board, program = load_board(name), tmp_path / "products"
    command = [board.compiler, *flags.split(), "-O2", "-static", "-xc", "-", "-o", program]
    subprocess.run(command, input=PRODUCTS, text=True, check=True)
    work = next(it.value for it in Elf.open(program).symbols if it.name == "work")
    counter = InstructionCounter(Qemu(board), [work], traced=work)
    counter.run(program, [], timeout=120).require()

    loops = Estimator.of(board).timed(counter.flow)
    _, (_, second), (_, third), _ = counter.arrivals
    assert sum(it.loop.instructions for it in loops) == third - second
    waiting, free = loops[:2]
    assert (waiting.loop.turns, free.loop.turns) == pytest.approx((1000, 1100), abs=2)
    for timed in (waiting, free):
        assert timed.loop.length == len(timed.listing) == 6
        assert "mul" in timed.listing[0]
    assert waiting.cycles_a_turn > 2 * free.cycles_a_turn >= 4


def test_nested_loops_come_apart():
    blocks = {address: Block(address, 1, b"") for address in (1, 2, 3, 4)}
    edges = {1: {2: 1}, 2: {3: 10}, 3: {3: 70, 4: 10}, 4: {2: 9, 1: 1}}
    flow = Flow(blocks, {address: Counter(counts) for address, counts in edges.items()})
    found = {tuple(sorted(b.address for b in it.blocks)): it.turns for it in flow.loops()}
    assert found == {(3,): 70, (2, 3, 4): 9, (1, 2, 3, 4): 1}


def test_half_an_instruction_after_a_block_is_ignored():
    """As QEMU 7.2 reports three Thumb instructions at the end of a page."""
    blocks = {0xFF6: Block(0xFF6, 3, bytes.fromhex("446d dde93b01 013c eaf0"))}
    (timed,) = Estimator.of(load_board(WANDBOARD)).timed(Flow(blocks, {0xFF6: Counter({0xFF6: 1})}))
    assert [line.split()[0] for line in timed.listing] == ["ldr", "ldrd", "subs"]


def test_a_core_without_a_model_is_refused():
    with pytest.raises(InputError, match="no model of cortex-a7") as raised:
        Estimator.of(load_board("armv7-raspberrypi2"))
    assert "cortex-a9" in raised.value.hint
