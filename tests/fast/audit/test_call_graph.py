"""Bytes that merely look like a call must not lead the audit through the whole C library."""

import pytest

from armnn_deploy.elf.code.call_graph import Graph
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.image import load_image
from support.binaries import Workshop

# Each hides a call of `goal` inside a longer instruction, or across two.
DECOYS = {
    "x86_64": r".byte 0x48, 0xb8, 0xe8\n .long goal - . - 4\n .byte 0, 0, 0",
    "arm": r".inst.n 0xf890\n bl goal\n nop",
}
SOURCE = """
extern "C" {
__attribute__((noipa)) int goal() { return 1; }
__attribute__((noipa)) int decoy() { asm("%s"); return 2; }
__attribute__((noipa)) int caller() { return goal() + 1; }
}
int main() { return decoy() + caller(); }
"""


@pytest.mark.parametrize("machine", DECOYS)
def test_a_call_inside_another_instruction_leads_nowhere(tmp_path, machine):
    shop = Workshop(tmp_path, machine)
    shop.compile("decoy.o", SOURCE % DECOYS[machine])
    elf = Elf.open(shop.link("decoy", "-static", "decoy.o"))
    at = {symbol.name: symbol.value for symbol in elf.symbols}
    image = load_image(elf)
    leading, _ = Graph(Walker(image)).leading_to({image.code_address(at["goal"])}, [], [])
    assert at["caller"] in leading
    assert at["decoy"] not in leading


def test_a_page_address_ends_with_its_function(tmp_path):
    """The first argument plus a member's offset is no sequel to the last function's `adrp`."""
    shop = Workshop(tmp_path, "aarch64", ("-O2", "-fno-toplevel-reorder"))
    source = """extern "C" {
        alignas(4096) char page[32];
        char* former() { return page + 16; }
        char* member(char* object) { return object + 16; }
        }
        int main() {}"""
    shop.compile("pages.o", source)
    elf = Elf.open(shop.link("pages", "pages.o"))
    at = {symbol.name: symbol.value for symbol in elf.symbols}
    leading, _ = Graph(Walker(load_image(elf))).leading_to({at["page"] + 16}, at.values(), [])
    assert at["former"] in leading
    assert at["member"] not in leading
