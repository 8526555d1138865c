"""The effect of 64-bit Arm instructions on what is known."""

from armnn_deploy.elf.code.state import Flow, Go, Instruction, State, Value, compute, number

_WIDTHS = {"w": 4, "x": 8, "b": 1, "h": 2, "s": 4, "d": 8, "q": 16, "v": 16}
_LOADS = {"ldr": 0, "ldur": 0, "ldp": 0, "ldrb": 1, "ldurb": 1, "ldrh": 2, "ldurh": 2}
_STORES = {name.replace("ld", "st"): size for name, size in _LOADS.items()}


def step(state: State, instruction: Instruction) -> Flow | None:
    name, operands = instruction.mnemonic, instruction.operands
    match name:
        case "ret" | "retaa" | "retab":
            return Flow(Go.RETURN)
        case "b" | "br":
            return Flow(Go.JUMP, _value(state, operands[0]))
        case "bl" | "blr":
            return Flow(Go.CALL, _value(state, operands[0]))
        case "cbz" | "cbnz" | "tbz" | "tbnz":
            tested = _value(state, operands[0])
            if name.startswith("tb"):
                tested = compute("and", tested, compute("lsl", 1, number(operands[1])))
            flags, state.compared = state.compared, (tested, 0)
            flow = state.branch("ne" if "n" in name else "eq", number(operands[-1]))
            state.compared = flags
            return flow
        case "brk" | "udf":
            return Flow(Go.TRAP)
        case "cmp":
            state.compared = _value(state, operands[0]), _shifted(state, operands[1:])
        case "tst":
            state.test(compute("and", _value(state, operands[0]), _shifted(state, operands[1:])))
        case "adds" | "subs" | "ands":
            left, right = _value(state, operands[1]), _shifted(state, operands[2:])
            _set(state, operands[0], compute(name[:-1], left, right))
            state.compared = (left, right) if name == "subs" else (None, None)
        case "cmn" | "ccmp" | "ccmn" | "fcmp" | "fcmpe" | "fccmp":
            state.compared = (None, None)
        case _ if name.startswith("b."):
            return state.branch(name[2:], number(operands[0]))
        case _ if any(operand.startswith("[") for operand in operands):
            _transfer(state, name, operands)
        case _ if operands:
            _set(state, operands[0], _result(state, name, operands))
            if name.endswith("s"):
                state.compared = (None, None)
    return None


def _result(state: State, name: str, operands: tuple[str, ...]) -> Value:
    match name:
        case "mov" | "movz" | "adr" | "adrp" if "." not in operands[0]:
            return _shifted(state, operands[1:])
        case "movk":
            shift = int(operands[2].partition("#")[2], 0) if len(operands) > 2 else 0
            old = _value(state, operands[0])
            part = int(operands[1][1:], 0)
            return None if old is None else old & ~(0xFFFF << shift) | part << shift
        case "ldr":
            return state.load(number(operands[1]), _width(operands[0]))
        case "cset" if (holds := state.holds(operands[1])) is not None:
            return int(holds)
        case "ubfiz" if (field := _value(state, operands[1])) is not None:
            shift, width = (int(each[1:], 0) for each in operands[2:])
            return compute("lsl", compute("and", field, (1 << width) - 1), shift)
        case "csel" if (first := state.holds(operands[3])) is not None:
            return _value(state, operands[1 if first else 2])
    if len(operands) < 3 or operands[0][0] not in "wxs":
        return None
    return compute(name, _value(state, operands[1]), _shifted(state, operands[2:]))


def _transfer(state: State, name: str, operands: tuple[str, ...]) -> None:
    at = next(index for index, operand in enumerate(operands) if operand.startswith("["))
    base, *offset = operands[at].strip("[]!").split(", ")
    start = _value(state, base)
    address = compute("add", start, _shifted(state, tuple(offset))) if offset else start
    for index, register in enumerate(operands[:at]):
        size = _LOADS.get(name) or _STORES.get(name) or _width(register)
        place = compute("add", address, size * index)
        if name.startswith("st"):
            state.store(place, _value(state, register) if name in _STORES else None, size)
        else:
            _set(state, register, state.load(place, size) if name in _LOADS else None)
    if operands[at].endswith("!"):
        _set(state, base, address)
    elif operands[at + 1 :]:
        _set(state, base, compute("add", start, _value(state, operands[at + 1])))


def _register(operand: str) -> str:
    if operand == "sp" or not operand[1:2].isdigit():
        return {"fp": "x29", "lr": "x30"}.get(operand, operand)
    return ("x" if operand[0] in "wx" else "v") + operand[1:].partition(".")[0]


def _width(operand: str) -> int:
    return 8 if operand == "sp" else _WIDTHS.get(operand[0], 8)


def _set(state: State, operand: str, value: Value) -> None:
    state.set(_register(operand), value, _width(operand))


def _value(state: State, operand: str) -> Value:
    if operand.startswith("#"):
        return number(operand)
    if operand in ("wzr", "xzr"):
        return 0
    value = state.registers.get(_register(operand))
    return None if value is None else value & (1 << 8 * _width(operand)) - 1


def _shifted(state: State, operands: tuple[str, ...]) -> Value:
    value = _value(state, operands[0])
    if len(operands) == 1:
        return value
    shift, _, count = operands[1].partition(" ")
    return compute(shift, value, number(count))
