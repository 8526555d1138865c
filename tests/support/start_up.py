"""Things that a program may do before `main`, and what the audit may then say of CpuRef."""

from armnn_deploy.audit.auditing import audit_file
from support.binaries import statuses

# It follows the headers of the real Arm NN or of the miniature, and a macro FACTORY.
_SOURCE = """
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>
using namespace armnn;
#define APART __attribute__((noinline)) static
namespace {
auto& registry() { return BackendRegistryInstance(); }
void Add(const char* id = "CpuRef") { BackendRegistryInstance().Register(id, FACTORY); }
void Drop(const char* id = "CpuRef") { BackendRegistryInstance().Deregister(id); }
volatile bool yes = true;
APART void Throws() { if (yes) throw std::logic_error("no"); }
APART void ThrowsDeeper() { Throws(); yes = true; }
APART void Exits() { if (yes) std::exit(0); }
void (*volatile throws_unseen)() = Throws;
void (*volatile ends)() = [] {};
struct Scoped { Scoped() { Add(); } ~Scoped() { Drop(); } };
struct Dropper { ~Dropper() { Drop(); } };
struct Virtual { virtual ~Virtual() { Drop(); } };
struct Late { ~Late() { Add(); } };
struct Swapper : BackendRegistry {
    static void Empty() { FactoryStorage other; Swap(registry(), other); }
};
BackendRegistry* volatile saved;
}
void Fails();
void Aborts();
%s
"""
ELSEWHERE = """#include <cstdlib>
static volatile int count;
__attribute__((noinline, weak)) void Throw() { throw 1; }
__attribute__((noinline, weak)) void Abort() { std::abort(); }
void Fails() { Throw(); count = 1; }
void Aborts() { Abort(); count = 1; }"""

# Each is the bodies of successive initialisers.
PROVEN = {
    "plain": ["Add();"],
    "guarded": ['try { Add(); } catch (const std::exception&) { std::fputs("no", stderr); }'],
    "after a caught throw": ["try { Throws(); } catch (...) {} Add();"],
    "after ordinary work": [
        'std::ios_base::Init streams; std::map<int, std::string> m{{1, "a"}}; '
        "std::vector<int> v(yes + 1); v.push_back(1);"
        "static std::mutex mutex; std::lock_guard<std::mutex> held(mutex); std::cerr << v[0] << "
        'std::endl; std::fprintf(stderr, "%d", v[1]); Add();'
    ],
    "removed at exit": ["Add(); static Dropper at_exit;"],
    "another removed": ['Add(); Add("Other"); Drop("Other");'],
    "looked up": ["Add();", 'yes = registry().IsBackendRegistered("CpuRef");'],
}
UNPROVEN = {
    "skipped by a throw": ["try { Throws(); Add(); } catch (...) {}"],
    "skipped by a deeper throw": ["try { ThrowsDeeper(); Add(); } catch (std::exception&) {}"],
    "skipped by an unseen throw": ["try { throws_unseen(); Add(); } catch (...) {}"],
    "skipped by the library": ['try { yes = std::stoi("x"); Add(); } catch (...) {}'],
    "in a handler": ["try { Throws(); } catch (...) { Add(); }"],
    "in the handler of a sure throw": ["try { Fails(); } catch (int) { Add(); }"],
    "in a cleanup": ["try { Late late; Fails(); } catch (int) {}"],
    "after an uncaught throw": ["ThrowsDeeper(); Add();"],
    "after the wrong handler": ["try { Throws(); } catch (int) {} Add();"],
    "after an exit": ["Exits(); Add();"],
    "after an abort": ["if (yes) std::abort(); Add();"],
    "after an assertion": ["assert(!yes); Add();"],
    "after an initialiser that throws": ["Fails(); yes = false;", "Add();"],
    "before an initialiser that aborts": ["Add();", "Aborts(); yes = false;"],
    "removed": ["Add(); Drop();"],
    "removed later": ["Add();", "Drop();"],
    "removed by a computed id": ["Add();", 'Drop(yes ? "CpuRef" : "Other");'],
    "removed through a pointer": ["saved = &registry(); Add();", 'saved->Deregister("CpuRef");'],
    "removed by a scope": ["Scoped scoped;"],
    "removed by a virtual destructor": ["Add();", "Virtual* volatile v = new Virtual; delete v;"],
    "swapped away": ["Add();", "Swapper::Empty();"],
    "replaced": ["Add();", "Drop(); Add();"],
}


def source_of(case):
    return _SOURCE % "\n".join(
        f"__attribute__((constructor)) static void Start{n}() {{ {body} }}"
        for n, body in enumerate((PROVEN | UNPROVEN)[case])
    )


def assert_never_sure_and_wrong(shop, program, case):
    run = shop.run(program)
    truth = "registered" if "CpuRef" in run.stdout.split() else "missing"
    result = audit_file(shop.stripped(program), require=["CpuRef"], with_sizes=False)
    said = statuses(result)["CpuRef"]
    if case in PROVEN:
        assert said == truth == "registered", (case, result.backends["CpuRef"])
    else:
        assert said in (truth, "unknown"), (case, result.backends["CpuRef"])
    assert "registered-twice" not in {finding.rule for finding in result.findings}, case
