"""What the pinned Arm NN can parse, read from its source and kept in `parser.json`.

After a change of version: python -m armnn_deploy.libraries.pinned.parser ARMNN_SOURCE_FOLDER
"""

import json
import re
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from armnn_deploy.base.files import write_atomically

_STORED = Path(__file__).with_name("parser.json")


@dataclass(frozen=True)
class ParserSupport:
    format: int
    release: str
    operators: list[str]
    custom_operators: list[str]
    tensor_types: list[str]
    fused_activations: list[str]
    max_dimensions: int
    constant_operands: dict[str, list[int]]
    """For each operator, the positions of the operands that are read while parsing."""

    @property
    def all_operators(self) -> list[str]:
        return [*self.operators, *self.custom_operators]


@cache
def parser_support() -> ParserSupport:
    return ParserSupport(**json.loads(_STORED.read_text()))


def derive(source: Path) -> ParserSupport:
    def read(name: str) -> str:
        return (source / name).read_text(encoding="utf-8")

    parser = read("src/armnnTfLiteParser/TfLiteParser.cpp")
    defined = re.findall(r"#define (\w+)", read("src/armnnTfLiteParser/TfLiteParser.hpp"))
    for macro in {*re.findall(r"#if defined\((\w+)\)", parser)} - {*defined}:
        parser = re.sub(rf"(?s)#if defined\({macro}\).*?#(else|endif)", "", parser)

    def body(start: str) -> str:
        begin = parser.index(start)
        return parser[begin : parser.index("\n}", begin)]

    def operands_read_by(function: str) -> set[int]:
        code = body(f"void TfLiteParserImpl::{function}(")
        found = {int(n) for n in re.findall(r"GetBuffer\(m_Model, inputs\[(\d)\]->buffer", code)}
        found |= {int(n) for n in re.findall(r"GetUIntBuffer\(.*inputs\[(\d)\]->buffer", code)}
        return found.union(*map(operands_read_by, re.findall(r"\s(Parse\w+)\(subgraph", code)))

    handlers = dict(re.findall(r"BuiltinOperator_(\w+)\]\s*= &TfLiteParserImpl::(\w+)", parser))
    del handlers["CUSTOM"]
    operands = {name: sorted(operands_read_by(handlers[name])) for name in sorted(handlers)}
    types = re.findall(r"case tflite::TensorType_(\w+)", body("armnn::TensorInfo ToTensorInfo("))
    return ParserSupport(
        format=1,
        release=re.findall(r"PROJECT_NUMBER\s*= (\S+)", read("docs/Doxyfile"))[0],
        operators=sorted(handlers),
        custom_operators=re.findall(r'm_CustomParserFunctions\["(\w+)"\]', parser),
        tensor_types=sorted(name.lower() for name in types),
        fused_activations=re.findall(
            r"case tflite::ActivationFunctionType_(\w+)", body("bool IsActivationSupported(")
        ),
        max_dimensions=int(
            re.findall(r"MaxNumOfTensorDimensions = (\d+)", read("include/armnn/Types.hpp"))[0]
        ),
        constant_operands={name: positions for name, positions in operands.items() if positions},
    )


if __name__ == "__main__":
    write_atomically(_STORED, json.dumps(asdict(derive(Path(sys.argv[1]))), indent=1) + "\n")
