"""The made-up source code of Quill, and the ways in which it changes."""

import re
from pathlib import PurePosixPath

from handlers.preview.sample_wording import CUDA, ROCDL

ROCDL_FLAGS, CUDA_FLAGS = f"{ROCDL.folder}/Flags.cpp", f"{CUDA.folder}/Flags.cpp"
HEADER, MANUAL, CHANGELOG = "include/quill/runtime.h", "docs/manual.md", "CHANGELOG.md"
_INCLUDES = '#include "quill/target.h"\n#include "quill/ir.h"\n'
_TUNED = re.compile(r"(?<= = )\d+(?=;)|(?<=tensor<)\d+|(?<=gfx)\d+")


def _flag(name: str, purpose: str) -> str:
    return f'static Flag {name.replace("-", "_")}("{name}", "{purpose}");\n'


def _function(signature: str, *lines: str) -> str:
    return f"\n{signature} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


_LEGACY_WAVES = _flag("rocdl-legacy-waves", "Use 64 lanes on every chip")
_LINK_BITCODE = _flag("rocdl-link-bitcode", "Link the device libraries as bitcode")
_TRIM_POOL = _function("int quill_pool_trim(quill_device *device)", "return release_unused(device);")
FIRST_FILES = {
    "README.md": "# Quill\n\nAn imaginary compiler. All of its code is made up.\n",
    ROCDL_FLAGS: _flag("rocdl-chip", "The GPU to compile for") + _flag("rocdl-wave-size", "Lanes in a wave")
    + _LEGACY_WAVES + _LINK_BITCODE,
    CUDA_FLAGS: _flag("cuda-arch", "The GPU to compile for") + _flag("cuda-use-async-copy", "Overlap loads with work"),
    HEADER: "typedef struct quill_device quill_device;\n\nint quill_device_wait(quill_device *device);\n"
    "int quill_pool_trim(quill_device *device);\n",
    "runtime/src/device.c": '#include "quill/runtime.h"\n'
    + _function("int quill_device_wait(quill_device *device)", "return drain_queue(device);") + _TRIM_POOL,
    "python/quill/__init__.py": 'from .compiler import compile_file\n\n__all__ = ["compile_file"]\n',
    "python/quill/compiler.py": "import subprocess\n\n\ndef compile_file(path, *flags):\n    seconds = 60\n"
    '    return subprocess.check_output(["quillc", path, *flags], timeout=seconds)\n',
    "pyproject.toml": '[project]\nname = "quill"\nrequires-python = ">=3.10"\n',
    "rust/src/lib.rs": "pub fn load_module(bytes: &[u8]) -> Option<&[u8]> {\n    let header_size = 16;\n"
    "    bytes.get(header_size..)\n}\n",
    MANUAL: "# Manual\n\nChoose a GPU with `--rocdl-chip` or `--cuda-arch`.\n"
    "Pass `--rocdl-legacy-waves` for old kernels.\nPass `--rocdl-link-bitcode` to inline the device libraries.\n"
    "In C, `quill_device_wait` waits for a device.\nCall `quill_pool_trim` to free memory.\n"
    "In Python, call `compile_file`, and in Rust `load_module`.\n",
    CHANGELOG: "# Changelog\n\n- `--rocdl-legacy-waves` is deprecated.\n",
}  # fmt: skip

# What a change replaces, and with what, in whichever of its files have it.
DROP_LEGACY_WAVES = {_LEGACY_WAVES: "", "Pass `--rocdl-legacy-waves` for old kernels.\n": "", "deprecated": "gone"}
DROP_LINK_BITCODE = {_LINK_BITCODE: "", "Pass `--rocdl-link-bitcode` to inline the device libraries.\n": ""}
# Days ago, title, files and replacements. No title says what its change breaks.
QUIET_CHANGES: list[tuple[float, str, list[str], dict[str, str]]] = [
    (47, "[Python] Give large models longer to compile", ["python/quill/compiler.py"], {"= 60": "= 300"}),
    (40, "[ROCDL] Tidy up the options", [ROCDL_FLAGS, MANUAL],
     {"rocdl-chip": "rocdl-target", "rocdl_chip": "rocdl_target"}),
    (33, "[Runtime] Let the allocator look after its pools", [HEADER, "runtime/src/device.c", MANUAL],
     {_TRIM_POOL: "", "int quill_pool_trim(quill_device *device);\n": "",
      "Call `quill_pool_trim` to free memory.\n": ""}),
    (26, "[Python] Refresh the packaging", ["pyproject.toml"], {">=3.10": ">=3.11"}),
    (17, "[Rust] Skip the checksum in a module's header", ["rust/src/lib.rs"], {"= 16": "= 24"}),
    (2.6, "[Python] Match the style of the other bindings",
     ["python/quill/__init__.py", "python/quill/compiler.py", MANUAL], {"compile_file": "compile_path"}),
]  # fmt: skip


def first_text(path: str) -> str:
    file = PurePosixPath(path)
    return {
        ".cpp": _INCLUDES
        + _function(f"bool match{file.stem}(const Op &op)", "const int maxRank = 4;", "return op.rank() <= maxRank;")
        + _function(f"void apply{file.stem}(Op &op)", "const int tileSize = 16;", "op.tile(tileSize, Copy::Staged);"),
        ".h": f"#pragma once\n\nconstexpr int k{file.stem}Budget = 64;\n",
        ".mlir": f"// CHECK: staged\nfunc.func @{file.stem}(%input: tensor<8xf32>) {{\n  return\n}}\n",
        ".md": "# Targets\n\nThe oldest chip that works is gfx900.\n",
    }[file.suffix]


def tuned(text: str, turn: int) -> str:
    """With one of its numbers raised."""
    numbers = list(_TUNED.finditer(text))
    number = numbers[turn % len(numbers)]
    return f"{text[: number.start()]}{int(number[0]) + 2}{text[number.end() :]}"


def extended(text: str, op: str) -> str:
    """With a function for the operation, unless it has one."""
    name = "lower" + op.title().replace("_", "")
    added = _function(f"static void {name}(Op &op)", "const int unroll = 2;", "op.unroll(unroll);")
    return text if f" {name}(" in text else text + added


def with_sorted_includes(text: str) -> str:
    return text.replace(_INCLUDES, "".join(sorted(_INCLUDES.splitlines(keepends=True))))
