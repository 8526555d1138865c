"""The effect of x86-64 instructions on what is known."""

from armnn_deploy.elf.code.state import Flow, Go, Instruction, State, Value, compute, number

_SPELLINGS = [
    *((f"r{x}x", f"e{x}x", f"{x}x", f"{x}l") for x in "abcd"),
    *((f"r{name}", f"e{name}", name, f"{name}l") for name in ("si", "di", "bp", "sp")),
    *((f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)),
]
_REGISTERS = {
    **{
        name: ("sp" if names[0] == "rsp" else names[0], size)
        for names in _SPELLINGS
        for name, size in zip(names, (8, 4, 2, 1), strict=True)
    },
    **{f"{x}h": (f"r{x}x", 0) for x in "abcd"},
    **{f"xmm{n}": (f"xmm{n}", 16) for n in range(16)},
    **{f"ymm{n}": (f"xmm{n}", 0) for n in range(16)},
}
_SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32}
_CONDITIONS = {"je": "eq", "jne": "ne", "ja": "hi", "jae": "hs", "jb": "lo", "jbe": "ls"}
_CONDITIONS |= {"jg": "gt", "jge": "ge", "jl": "lt", "jle": "le"}
_MOVES = ("mov", "movabs", "movzx", "movq", "movups", "movaps", "movdqa", "movdqu")
_OPERATIONS = {"add": "add", "sub": "sub", "and": "and", "or": "orr", "shl": "lsl", "shr": "lsr"}


def step(state: State, instruction: Instruction) -> Flow | None:
    # Prefixes such as bnd, notrack and rep come first.
    name, operands = instruction.mnemonic.split()[-1], instruction.operands
    state.registers["rip"] = instruction.address + instruction.size
    flow = _step(state, name.removeprefix("v"), operands)
    del state.registers["rip"]
    if instruction.mnemonic.startswith("rep ") or name in ("mul", "div", "idiv", "cqo", "cdq"):
        for register in ("rcx", "rsi", "rdi") if " " in instruction.mnemonic else ("rax", "rdx"):
            state.set(register, None, 8)
    return flow


def _step(state: State, name: str, operands: tuple[str, ...]) -> Flow | None:
    match name:
        case "ret":
            return Flow(Go.RETURN)
        case "call" | "jmp":
            return Flow(Go.CALL if name == "call" else Go.JUMP, _read(state, operands[0]))
        case "ud2" | "hlt" | "int3":
            return Flow(Go.TRAP)
        case "push" | "pop":
            _write(state, "rsp", compute("add", _read(state, "rsp"), 8 if name == "pop" else -8))
            if name == "pop":
                _write(state, operands[0], None)
        case "leave":
            _write(state, "rsp", compute("add", _read(state, "rbp"), 8))
        case "cmp":
            state.compared = _read(state, operands[0]), _read(state, operands[1])
        case "test":
            state.compared = compute("and", _read(state, operands[0]), _read(state, operands[1])), 0
        case "lea":
            _write(state, operands[0], _address(state, operands[1]))
        case "xor" | "pxor" | "xorps" if operands[-2] == operands[-1]:
            _write(state, operands[0], 0)
            state.compared = state.compared if name != "xor" else (0, 0)
        case "inc" | "dec":
            by = 1 if name == "inc" else -1
            _write(state, operands[0], compute("add", _read(state, operands[0]), by))
            state.compared = (None, None)
        case _ if name in _MOVES:
            _write(state, operands[0], _read(state, operands[1]))
        case _ if name.startswith("j"):
            return state.branch(_CONDITIONS.get(name, ""), number(operands[0]))
        case _ if operands and name != "nop":
            left, right = _read(state, operands[0]), _read(state, operands[-1])
            _write(state, operands[0], compute(_OPERATIONS.get(name, ""), left, right))
            if name in ("xchg", "xadd"):
                _write(state, operands[1], None)
            state.compared = (None, None)
    return None


def _address(state: State, operand: str) -> Value:
    if ":" in operand:  # thread-local
        return None
    total: Value = 0
    for term in operand.partition("[")[2].rstrip("]").replace("- ", "+ -").split(" + "):
        name, _, scale = term.partition("*")
        value = _read(state, name)
        if scale:
            value = compute("lsl", value, int(scale).bit_length() - 1)
        total = compute("add", total, value)
    return total


def _read(state: State, operand: str) -> Value:
    if "[" in operand:
        return state.load(_address(state, operand), _SIZES.get(operand.split()[0], 8))
    if operand == "rip":
        return state.registers["rip"]
    if operand not in _REGISTERS:
        return number(operand)
    register, size = _REGISTERS[operand]
    value = state.registers.get(register)
    return None if value is None or not size else value & (1 << 8 * size) - 1


def _write(state: State, operand: str, value: Value) -> None:
    if "[" in operand:
        state.store(_address(state, operand), value, _SIZES.get(operand.split()[0], 8))
    elif operand in _REGISTERS:
        register, size = _REGISTERS[operand]
        state.set(register, value if size >= 4 else None, size)
