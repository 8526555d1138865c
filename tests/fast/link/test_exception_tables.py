"""Exception tables that are tied to their functions go with them, and still catch."""

import pytest

from armnn_deploy.elf.file import Elf
from armnn_deploy.link.exception_tables import takes_tied_tables, tie_exception_tables
from support.binaries import Workshop
from support.tiny_plans import script

CATCHING = """
void Throw(int);
int Used(int n) { try { Throw(n); } catch (int thrown) { return thrown; } return 0; }
__attribute__((cold)) int Rare(int n) { try { Throw(n); } catch (int) { return 2; } return 0; }
"""
UNUSED = "".join(
    f"int Unused{n}() {{ try {{ Throw({n}); }} catch (long) {{ return 1; }} return 0; }}\n"
    for n in range(20)
)
MAIN = """int Used(int); int Rare(int);
void Throw(int n) { throw n; }
int main() { return Used(40) + Rare(0); }"""


@pytest.mark.parametrize("linker", ["lld", "bfd"])
def test_only_the_tables_of_linked_functions_stay(tmp_path, linker):
    shop = Workshop(tmp_path, "aarch64", ("-O2", "-ffunction-sections", "-Wl,--gc-sections"))
    main = shop.compile("main.o", MAIN)

    def table_bytes(archive):
        program = shop.link("app", main, archive, linker=linker)
        assert shop.run(program).returncode == 42
        return len(Elf.open(program).contents(".gcc_except_table"))

    least = table_bytes(shop.archive("libused.a", shop.compile("used.o", CATCHING)))
    archive = shop.archive("liball.a", shop.compile("all.o", CATCHING + UNUSED))
    assert linker == "bfd" or table_bytes(archive) > least
    tie_exception_tables(archive)
    assert table_bytes(archive) == least


@pytest.mark.parametrize(
    ("version", "takes"),
    [
        ("Debian LLD 14.0.6 (compatible with GNU linkers)", True),
        ("LLD 11.0.1 (compatible with GNU linkers)", False),
        ("GNU ld (GNU Binutils for Debian) 2.40", True),
        ("GNU ld (GNU Binutils for Debian) 2.35.2", False),
        ("GNU gold (GNU Binutils 2.40) 1.16", False),
    ],
)
def test_a_linker_that_might_refuse_them_gets_none(tmp_path, version, takes):
    assert takes_tied_tables(script(tmp_path / "ld", f"echo '{version}'")) == takes
