"""The effect of 32-bit Arm and Thumb instructions on what is known."""

import re
from functools import cache

from armnn_deploy.elf.code.state import Flow, Go, Instruction, State, Value, compute, number

_MNEMONIC = re.compile(
    r"(?P<name>cbn?z|blx|bx|bl|b|mov[wt]?|mvn|add|sub|and|orr|bic|lsl|lsr|adr|uxt[bh]|cmp|cmn|tst|teq"
    r"|(?:ld|st)r(?:ex)?[bhd]?|(?:ld|st)m(?:ib|db|da)?|v?push|v?pop|tb[bh]|udf|trap|nop|it[te]*"
    r"|dmb|pld|vldr|vstr)(?P<suffix>[sw]?)(?P<condition>eq|ne|hs|lo|mi|pl|v[sc]|hi|ls|ge|lt|gt|le)?(\.[wn])?"
)
_SINGLE = re.compile(r"s(\d+)")
_SIZES = {"b": 1, "h": 2}
_WORD = 0xFFFF_FFFF


@cache
def _parts(mnemonic: str) -> tuple[str, bool, str | None]:
    # bls and blo are conditional branches, not calls.
    if mnemonic.removesuffix(".w") in ("bls", "blo"):
        return "b", False, mnemonic[1:3]
    if found := _MNEMONIC.fullmatch(mnemonic):
        return found["name"], found["suffix"] == "s", found["condition"]
    return mnemonic, True, None


def step(state: State, instruction: Instruction) -> Flow | None:
    name, sets_flags, condition = _parts(instruction.mnemonic)
    runs = state.holds(condition) if condition else True
    if runs is False:
        return None
    after = state if runs else state.copy()
    thumb = instruction.address & 1
    after.registers["pc"] = instruction.address + (3 if thumb else 8)
    if sets_flags:
        after.compared = (None, None)
    flow = _control(after, name, instruction) or _data(after, name, instruction.operands)
    if sets_flags and name in ("lsl", "and"):
        after.test(after.registers.get(instruction.operands[0]))
    if single := _SINGLE.fullmatch(instruction.operands[0] if instruction.operands else ""):
        after.set(f"d{int(single[1]) // 2}", None, 8)
    after.registers.pop("pc", None)
    if runs:
        return flow
    if flow is None:
        vars(state).update(vars(state.meet(after)))
    return flow and flow._replace(certain=False)


def _control(state: State, name: str, instruction: Instruction) -> Flow | None:
    operands, thumb = instruction.operands, instruction.address & 1
    match name:
        case "b" | "bl" | "blx" if (target := number(operands[0])) is not None:
            return Flow(Go.JUMP if name == "b" else Go.CALL, target | thumb ^ (name == "blx"))
        case "bx" if operands[0] == "lr":
            return Flow(Go.RETURN)
        case "bx" | "blx":
            return Flow(Go.JUMP if name == "bx" else Go.CALL, _value(state, operands[0]))
        case "cbz" | "cbnz":
            flags, state.compared = state.compared, (_value(state, operands[0]), 0)
            flow = state.branch("eq" if name == "cbz" else "ne", int(operands[1][1:], 0) | 1)
            state.compared = flags
            return flow
        case "tbb" | "tbh":
            return Flow(Go.JUMP)
        case "udf" | "trap":
            return Flow(Go.TRAP)
    return None


def _data(state: State, name: str, operands: tuple[str, ...]) -> Flow | None:
    if name in ("push", "pop", "vpush", "vpop"):
        each = 8 if operands[0].startswith("{d") else 4
        direction = "sub" if name.endswith("push") else "add"
        listed = _listed(operands[0])
        state.set("sp", compute(direction, _value(state, "sp"), each * len(listed)), 4)
        for register in listed if name == "pop" else ():
            state.set(register, None, 4)
        return Flow(Go.RETURN) if name == "pop" and "pc" in listed else None
    if name.startswith(("vld", "vst")) and operands[0].startswith("{") and len(operands) > 1:
        _vectors(state, name, operands)
        return None
    if name in ("vldr", "vstr") or (name.startswith(("ldr", "str")) and "ex" not in name):
        return _transfer(state, name, operands)
    if name.startswith(("ldm", "stm")):
        return _many(state, name, operands)
    if name == "cmp":
        state.compared = _value(state, operands[0]), _shifted(state, operands[1:])
    elif name == "tst":
        state.test(compute("and", _value(state, operands[0]), _shifted(state, operands[1:])))
    elif name in ("cmn", "teq"):
        state.compared = (None, None)
    elif operands and not name.startswith(("cb", "it", "dmb", "pld")):
        result = _result(state, name, operands)
        if operands[0] == "pc":
            return (
                Flow(Go.RETURN)
                if operands[1:] == ("lr",)
                else Flow(Go.JUMP, result and result & _WORD)
            )
        state.set(operands[0].removesuffix("!"), result, 4)
        if name.endswith(("mull", "mlal")) or name.startswith(("vmov", "ldrexd")):
            state.set(operands[1], None, 4)
        if re.fullmatch(r"q\d+", operands[0]):
            for half in (0, 1):
                state.set(f"d{2 * int(operands[0][1:]) + half}", None, 8)
    return None


def _result(state: State, name: str, operands: tuple[str, ...]) -> Value:
    match name:
        case "mov" | "movw":
            return _shifted(state, operands[1:])
        case "mvn":
            return compute("sub", -1, _shifted(state, operands[1:]))
        case "movt":
            low = state.registers.get(operands[0])
            return None if low is None else low & 0xFFFF | int(operands[1][1:], 0) << 16
        case "adr":
            return compute("add", state.registers["pc"] & ~3, number(operands[1]))
        case "uxtb" | "uxth":
            return compute("and", _value(state, operands[1]), 0xFF if name == "uxtb" else 0xFFFF)
    if len(operands) < 2:
        return None
    left, *right = operands[1:] if len(operands) > 2 else operands
    aligned = left == "pc" and right[0].startswith("#")
    base = state.registers["pc"] & ~3 if aligned else _value(state, left)
    return compute(name, base, _shifted(state, tuple(right)))


def _transfer(state: State, name: str, operands: tuple[str, ...]) -> Flow | None:
    at = next(index for index, operand in enumerate(operands) if operand.startswith("["))
    base, *offset = operands[at].strip("[]!").split(", ")
    start = state.registers["pc"] & ~3 if base == "pc" else _value(state, base)
    address = compute("add", start, _shifted(state, tuple(offset))) if offset else start
    address = address and address & _WORD  # gold's offsets into the GOT are negative
    size = _SIZES.get(name[-1], 4) if name[3:4] != "s" else 0
    size = 8 if operands[0].startswith("d") else size
    for index, register in enumerate(operands[:at]):
        place = compute("add", address, 4 * index)
        if "str" in name:
            state.store(place, _value(state, register), size)
        elif not _SINGLE.fullmatch(register):
            state.set(register, state.load(place, size) if size else None, max(size, 4))
    if operands[at].endswith("!"):
        state.set(base, address, 4)
    elif operands[at + 1 :]:
        state.set(base, compute("add", start, _shifted(state, operands[at + 1 :])), 4)
    if operands[0] == "pc" and name == "ldr":
        return Flow(Go.RETURN) if base == "sp" else Flow(Go.JUMP, state.registers.get("pc"))
    return None


def _many(state: State, name: str, operands: tuple[str, ...]) -> Flow | None:
    base, listed = operands[0].removesuffix("!"), _listed(operands[1])
    start, size = _value(state, base), 4 * len(listed)
    lowest = {"": 0, "ib": 4, "db": -size, "da": 4 - size}.get(name[3:])
    first = compute("add", start, lowest)
    for index, register in enumerate(listed):
        place = compute("add", first, 4 * index)
        if name.startswith("stm"):
            state.store(place, _value(state, register), 4)
        else:
            state.set(register, state.load(place, 4), 4)
    if operands[0].endswith("!"):
        state.set(base, compute("sub" if name[3:4] == "d" else "add", start, size), 4)
    return Flow(Go.RETURN) if name.startswith("ldm") and "pc" in listed else None


def _vectors(state: State, name: str, operands: tuple[str, ...]) -> None:
    base, listed = re.split(r"[:\]]", operands[1][1:])[0], _listed(operands[0])
    is_copy = name[3] == "1" and "[" not in operands[0]  # not interleaved, and not one lane
    start = _value(state, base) if is_copy else None
    for index, register in enumerate(listed):
        place = compute("add", start, 8 * index)
        if name.startswith("vst"):
            state.store(place, _value(state, register), 8)
        else:
            state.set(register.partition("[")[0], state.load(place, 8), 8)
    if operands[2:] or operands[1].endswith("!"):
        advance = _value(state, operands[2]) if operands[2:] else 8 * len(listed)
        state.set(base, compute("add", start, advance), 4)


def _listed(operand: str) -> list[str]:
    return operand.strip("{}^ ").split(", ")


def _value(state: State, operand: str) -> Value:
    return number(operand) if operand.startswith("#") else state.registers.get(operand)


def _shifted(state: State, operands: tuple[str, ...]) -> Value:
    value = _value(state, operands[0])
    if len(operands) == 1 or value is None:
        return value
    if (rotation := number(operands[1])) is not None:  # "#n, #r" is n rotated right by r
        return (value << 32 | value) >> rotation % 32 & _WORD
    shift, _, count = operands[1].partition(" ")
    return compute(shift, value, _value(state, count))


def literal_read_by(instruction: Instruction) -> int | None:
    """The address of the constant that this loads from among the code."""
    found = re.fullmatch(
        r"\[pc(?:, #(\S+))?\]", instruction.operands[-1] if instruction.operands else ""
    )
    pc = instruction.address + (3 if instruction.address & 1 else 8) & ~3
    return pc + int(found[1] or "0", 0) if found else None
