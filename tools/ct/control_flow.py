"""The control-flow graph of an x86-64, aarch64, RISC-V or WebAssembly program, from its disassembly."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path


class Kind(Enum):
    PLAIN = auto()
    PADDING = auto()
    CALL = auto()
    JUMP = auto()
    BRANCH = auto()
    RETURN = auto()
    TRAP = auto()


MNEMONICS = {
    # In WebAssembly, these do what an operand does elsewhere.
    Kind.PADDING: r"nop.?|data16|cs|local\.\w+|\w+\.const|block|loop",
    Kind.CALL: "callq?|call_indirect|blr?|jalr?",
    Kind.JUMP: "jmpq?|b|br|br_table|j|jr|else",
    Kind.BRANCH: r"j\w+|b\.\w+|[ct]bn?z|b(eq|ne|lt|ge|gt|le)[uz]?|br_if|if",
    Kind.RETURN: "retq?|return",
    Kind.TRAP: "ud2|int3|brk|udf|unimp|unreachable",
}
# Functions in shared libraries that do not return.
NO_RETURN = re.compile("(_Unwind_Resume|abort)@plt")


@dataclass
class Instruction:
    address: int
    mnemonic: str
    operands: str
    kind: Kind
    # Empty if the destination is in a register.
    targets: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Block:
    start: int
    # Past the start of the last instruction.
    end: int = 0
    # Their addresses, without padding.
    instructions: list[int] = field(default_factory=list)
    # Within the function.
    successors: list[Block] = field(default_factory=list)
    # The block that always runs next, if there is no branch between them.
    fallthrough: Block | None = None
    # The destination of the direct call or tail call that ends the block.
    callee: Function | None = None
    # False if every path from here ends in a panic.
    can_return: bool = False


@dataclass(eq=False)
class Function:
    name: str
    blocks: list[Block]


def run_objdump(program: Path, *options: str) -> str:
    return subprocess.run(["llvm-objdump-22", *options, program], check=True, text=True, stdout=subprocess.PIPE).stdout


def disassemble(program: Path) -> list[tuple[str, list[Instruction]]]:
    """Each function's name and instructions, in order of address."""
    kinds: dict[str, Kind] = {}
    listings: list[tuple[str, list[Instruction]]] = []
    text = run_objdump(program, "--disassemble", "--demangle", "--no-show-raw-insn")
    for name, address, mnemonic, operands in re.findall(r"(?m)^(?:\w+ <(.*)>:$| *([0-9a-f]+): *\t(\S+)(.*))", text):
        if name:
            listings.append((name, []))
            continue
        if mnemonic not in kinds:
            matches = (kind for kind, pattern in MNEMONICS.items() if re.fullmatch(pattern, mnemonic))
            kinds[mnemonic] = next(matches, Kind.PLAIN)
        listings[-1][1].append(Instruction(int(address, 16), mnemonic, operands, kinds[mnemonic]))
    return [listing for listing in listings if listing[1]]


def resolve_native_targets(program: Path, listings: list[tuple[str, list[Instruction]]]) -> None:
    starts = {name: instructions[0].address for name, instructions in listings}
    # x86-64 calls other crates through the global offset table, whose entries the linker has filled.
    table: dict[int, int] = {}
    if "x86-64" in run_objdump(program, "--file-headers"):
        dump = run_objdump(program, "--full-contents", "--section=.got")
        for address, words in re.findall(r"(?m)^ (\w+) ((?:\w{8} )+)", dump):
            row = bytes.fromhex(words)
            table |= {int(address, 16) + offset: int.from_bytes(row[offset:][:8], "little") for offset in (0, 8)}
    for _, instructions in listings:
        for instruction in instructions:
            if instruction.kind not in (Kind.CALL, Kind.JUMP, Kind.BRANCH):
                continue
            if found := re.search(r"\(%rip\) +# 0x(\w+)", instruction.operands):
                target = table.get(int(found[1], 16))
            elif found := re.search(r"0x(\w+) <", instruction.operands):
                target = int(found[1], 16)
            else:
                found = re.search("<(.*)>", instruction.operands)
                target = starts.get(found[1]) if found else None
            instruction.targets = [target] if target else []


def resolve_wasm_targets(listings: list[tuple[str, list[Instruction]]]) -> None:
    """A branch names an enclosing construct by depth, and goes to the start of a loop or else to its end."""
    import_count = 1
    for _, instructions in listings:
        # For each open construct, its first instruction and the branches to it. The first is the function.
        constructs: list[tuple[Instruction, list[Instruction]]] = [(instructions[0], [])]
        for instruction in instructions:
            numbers = [int(number) for number in re.findall(r"\d+", instruction.operands.split("#")[0])]
            match instruction.mnemonic:
                case "block" | "loop":
                    constructs.append((instruction, []))
                case "br" | "br_if" | "br_table":
                    for depth in numbers:
                        constructs[-1 - depth][1].append(instruction)
                case "end":
                    first, branches = constructs.pop()
                    for branch in branches:
                        branch.targets.append((first if first.mnemonic == "loop" else instruction).address)
                case "call" if numbers[0] >= import_count:
                    instruction.targets = [listings[numbers[0] - import_count][1][0].address]
                case "if" | "else":
                    raise ValueError(f"LLVM does not emit `{instruction.mnemonic}`, so it is not handled")
        instructions[-1].kind = Kind.RETURN


def split_blocks(instructions: list[Instruction]) -> list[tuple[Block, Instruction]]:
    """Each basic block, with its last instruction. A call ends a block too."""
    targets = {target for instruction in instructions for target in instruction.targets}
    blocks: list[tuple[Block, Instruction]] = []
    for instruction in instructions:
        if blocks and blocks[-1][1].kind in (Kind.PLAIN, Kind.PADDING) and instruction.address not in targets:
            block, _ = blocks.pop()
        else:
            block = Block(instruction.address)
        block.end = instruction.address + 1
        if instruction.kind != Kind.PADDING:
            block.instructions.append(instruction.address)
        blocks.append((block, instruction))
    return blocks


def read_functions(program: Path) -> list[Function]:
    listings = disassemble(program)
    if program.suffix == ".wasm":
        resolve_wasm_targets(listings)
    else:
        resolve_native_targets(program, listings)
    split = [(name, split_blocks(instructions)) for name, instructions in listings]
    functions = [Function(name, [block for block, _ in blocks]) for name, blocks in split]
    functions_by_start = {function.blocks[0].start: function for function in functions}

    # For each block, alternative lists of blocks. It can return if all in one list can.
    conditions: list[tuple[Block, list[Block]]] = []
    for name, blocks in split:
        if NO_RETURN.fullmatch(name):
            continue
        blocks_by_start = {block.start: block for block, _ in blocks}
        for index, (block, last) in enumerate(blocks):
            following = [following for following, _ in blocks[index + 1 : index + 2]]
            destinations = [blocks_by_start[target] for target in last.targets if target in blocks_by_start]
            if last.kind == Kind.CALL or not destinations:
                block.callee = functions_by_start.get(last.targets[0]) if last.targets else None
            callee_entry = block.callee.blocks[:1] if block.callee else []
            if last.kind in (Kind.PLAIN, Kind.PADDING, Kind.CALL) and following:
                block.fallthrough, block.successors = following[0], following
                conditions.append((block, following + callee_entry))
            elif last.kind in (Kind.JUMP, Kind.BRANCH, Kind.RETURN):
                block.successors = destinations + (following if last.kind == Kind.BRANCH else [])
                conditions += [(block, [successor]) for successor in block.successors]
                if not destinations:
                    # A return, a tail call, or a jump table, whose destinations are taken to return.
                    conditions.append((block, callee_entry))
    propagate_returns(conditions)
    return functions


def propagate_returns(conditions: list[tuple[Block, list[Block]]]) -> None:
    dependents = defaultdict(list)
    for condition in conditions:
        for required in condition[1]:
            dependents[required].append(condition)
    pending = [condition for condition in conditions if not condition[1]]
    while pending:
        block, requirements = pending.pop()
        if not block.can_return and all(required.can_return for required in requirements):
            block.can_return = True
            pending += dependents[block]
