import pytest

from armnn_deploy.audit.reference_chain import why
from armnn_deploy.audit.size_result import size_of
from armnn_deploy.elf.linked import DebugFiles
from support.binaries import LINKERS, Workshop, call, json_report
from support.tool import deploy

LIBRARY = """namespace store {
struct Table { static const char bytes[BYTES]; };
const char Table::bytes[BYTES] = {1};
static int Leaf(int n) { return Table::bytes[n]; }
static int Spare(int n) { return n; }
static int (*const choices[])(int) = {Leaf, Spare};
int Choose(int n) { return choices[n & 1](n); }
int Unused() { return 4; }
}"""
MAIN = "namespace store { int Choose(int); } int main(int n, char**) { return store::Choose(n); }"


def build(shop, *options, name="app", table=50_000, linker="bfd"):
    sections = ("-ffunction-sections", "-fdata-sections")
    shop.archive("libstore.a", shop.compile("table.o", LIBRARY, f"-DBYTES={table}", *sections))
    shop.compile("main.o", MAIN)
    return shop.link(name, "-static", *options, "main.o", "libstore.a", linker=linker)


def totals(path, level):
    result = size_of(path, DebugFiles(), None, None)
    for each in ("library", "member", "section", "symbol"):
        assert sum(row.size for row in result.rows(each)) == path.stat().st_size
    return {row.name: row.size for row in result.rows(level)}


@pytest.mark.parametrize("linker", LINKERS)
def test_bytes_go_to_the_members_that_the_map_names(workshop, linker):
    app = build(workshop, "-Wl,-Map=app.map", linker=linker)
    assert 50_000 < totals(app, "member")["libstore.a(table.o)"] < 50_300
    assert totals(app, "symbol")["store::Table::bytes"] == 50_000
    assert totals(app, "library")["libc.a"] > 200_000


def test_without_a_map_namespaces_serve_and_a_stale_map_is_not_believed(workshop):
    build(workshop, "-Wl,-Map=app.map", table=10)
    app = build(workshop)
    assert totals(app, "member")["store(Table)"] == 50_000
    stale = deploy("size", app, "--map", workshop.folder / "app.map", expect=2)
    assert "does not come from the link" in stale.stderr


def test_stripped_files_objects_and_archives_add_up(workshop):
    app = build(workshop)
    bare = workshop.stripped(app)
    assert "store::Table::bytes" not in totals(bare, "symbol")
    call(workshop.tool("objcopy"), "--only-keep-debug", app, f"{bare}.debug")
    for path in (bare, workshop.folder / "table.o", workshop.folder / "libstore.a"):
        assert totals(path, "symbol")["store::Table::bytes"] == 50_000


def test_growth_beyond_the_threshold_fails(workshop):
    old = build(workshop, "-Wl,-Map=old.map", name="old")
    new = build(workshop, "-Wl,-Map=new.map", name="new", table=90_000)
    report = json_report("size", new, "--baseline", old, "--max-growth", "1%", expect=1)
    assert report["by"]["symbol"][0] == {
        "name": "store::Table::bytes",
        "size": 90_000,
        "change": 40_000,
    }
    for rows in report["by"].values():
        assert sum(row["change"] for row in rows) == new.stat().st_size - old.stat().st_size
    assert "libstore.a(table.o)" in report["findings"][0]["message"]
    growth = ["size", new, "--baseline", old, "--max-growth"]
    grown = new.stat().st_size - old.stat().st_size  # with as much padding as the linker likes
    assert "+40,000" in deploy(*growth, grown).stdout
    assert "39,000 are allowed" in deploy(*growth, "39k", expect=1).stdout
    deploy(*growth, grown - 1, expect=1)
    shrunk = deploy("size", old, "--baseline", new, "--max-growth", "0", "--format", "markdown")
    assert "| -40,000 | 50,000 | store::Table::bytes |" in shrunk.stdout


@pytest.mark.parametrize(
    ("machine", "linker", "options"),
    [
        ("arm", "lld", ["-Wl,--emit-relocs"]),
        ("arm", "bfd", ["-Wl,--emit-relocs"]),
        ("arm", "bfd", []),
        ("aarch64", "bfd", ["-Wl,--emit-relocs"]),
        ("x86_64", "bfd", ["-Wl,--emit-relocs"]),
    ],
)
def test_why_follows_calls_and_tables(tmp_path, machine, linker, options):
    app = build(Workshop(tmp_path, machine), "-Wl,-Map=app.map", *options, linker=linker)
    found = why(app, "store::Table::bytes", DebugFiles())
    assert [link.name for link in found.chain] == [
        *("main", "store::Choose(int)", "store::choices", "store::Leaf(int)", "store::Table::bytes")
    ]
    assert {link.origin for link in found.chain[1:]} == {"libstore.a(table.o)"}
    assert found.is_exact == bool(options)
    assert [link.origin for link in why(app, "table.o", DebugFiles()).chain] == [
        "main.o",
        "libstore.a(table.o)",
    ]
    assert "nothing that runs" in why(app, "store::Unused", DebugFiles()).root


def test_why_on_the_command_line(miniature, program):
    said = deploy("why", program, "armnn::RefBackend::GetIdStatic").stdout.splitlines()
    assert ".init_array" in said[0] and "ref_registrar" in said[1]
    assert "[libarmnn.a(ref_backend.o)]" in said[2]
    assert (
        "Did you mean" in deploy("why", program, "armnn::RefBackend::GetIdStatik", expect=2).stderr
    )
    assert "no symbols" in deploy("why", miniature.stripped(program), "main", expect=2).stderr
