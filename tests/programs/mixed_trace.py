"""Prints a trace in seven columns, the same on every machine: loops, calls, indirect jumps, and
branches that are biased, periodic, correlated or random. Fixed counts depend on every line of this."""
state = 1


def draw(limit):
    global state
    state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
    return (state >> 33) % limit


def branch(pc, target, taken=1, conditional=1, call=0, back=0, direct=1):
    print(f"{pc:#x}\t{target:#x}\t{int(taken)}\t{conditional}\t{call}\t{back}\t{direct}")
    return taken


def function(number, visit):
    base = 0x400000 + 0x2D4 * number
    first = branch(base + 0x10, base + 0x18, draw(100) < 7 * (number % 15))
    trips = 3 + number % 29
    for trip in range(trips):
        branch(base + 0x24, base + 0x30, (trip + visit * (number % 2)) % (2 + number % 5) == 0)
        branch(base + 0x38, base + 0x20, trip + 1 < trips)
    way = draw(3)
    branch(base + 0x44, base + 0x50 + 4 * way, conditional=0, direct=0)
    branch(base + 0x68, base + 0x70, first != (way == 1))
    return base + 0x7C


for visit in range(9000):
    number = draw(8) if draw(4) else draw(400)
    caller = 0x300000 + 8 * number
    branch(caller, 0x400000 + 0x2D4 * number, conditional=0, call=1)
    branch(function(number, visit), caller + 4, conditional=0, back=1, direct=0)
