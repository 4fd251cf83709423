"""Compares our readers with sys._getframe(), in whichever Python runs it. argv: the probe."""

import asyncio
import ctypes
import os
import sys
import threading

probe = ctypes.CDLL(sys.argv[1])
probe.from_inside.restype = probe.from_outside.restype = ctypes.c_char_p
checked = []


def frames_from(frame):
    while frame:
        code = frame.f_code
        classes = ""
        if code.co_argcount and code.co_varnames[0] == "self":
            classes = "".join(f"{each.__name__} " for each in type(frame.f_locals["self"]).__mro__)
        name = getattr(code, "co_qualname", code.co_name)
        yield [name, code.co_filename, str(frame.f_lineno), classes]
        frame = frame.f_back


def check():
    for read in (probe.from_inside, probe.from_outside):
        seen = [line.split("\t") for line in os.fsdecode(read()).splitlines()][1:]
        expected = list(frames_from(sys._getframe(1)))
        assert [each[:4] for each in seen] == expected, (seen, expected)
    checked.append(seen[0])
    return 1


class Base:
    def __init__(self):
        check()

    def __getitem__(self, key):
        return check()


class Größe(Base):
    def captures(self, other):
        check()
        return (lambda: check() and self and other)()

    @property
    def 名前(self):
        return [
            check()  # on a line of its own
            for _ in range(2)
        ]


def generates():
    yield check()
    try:
        raise ValueError
    except ValueError:
        yield from (check() for _ in range(2))


async def awaits(depth):
    return await awaits(depth - 1) if depth else check()


def recurses(depth):
    return recurses(depth - 1) if depth else sorted([1], key=lambda _: check())


def everything():
    for _ in range(30):  # until the interpreter specialises them
        thing = Größe()
        assert thing.captures(2) and thing.名前 and thing[0] and sum(generates()) == 3
    asyncio.run(awaits(3))
    recurses(200)


everything()
thread = threading.Thread(target=everything)
thread.start()
thread.join()
assert len(checked) == 2 * (30 * 9 + 2)

far_apart = (
    "x = 1\n" + "\n" * 700 + "x = [\n" + "x + x," * 300 + "\ncheck()]\nfor x in 1, 2:\n check()"
)
for name in ("é.py", "模型.py", "😀.py", os.fsdecode(b"\xff.py")):
    exec(compile(far_apart, name, "exec"))

# Freed code leaves its address to the next.
del checked[:]
for number in range(100, 200):
    exec(compile("check()", f"<cell {number}>", "exec"))
assert len({each[4] for each in checked}) == 100
print("agreed")
