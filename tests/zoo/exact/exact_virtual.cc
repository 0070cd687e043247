// Virtual calls and exceptions in an expression tree; the C++ runtime and unwinder are linked into
// the executable.
#include <cstdio>
#include <memory>

struct DivideByZero {
};
static int alive;

struct Node {
    Node()
    {
        alive++;
    }
    virtual ~Node()
    {
        alive--;
    }
    virtual int value(int x) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Offset : Node {
    int offset;
    explicit Offset(int offset) : offset(offset)
    {
    }
    int value(int x) const override
    {
        return x - offset;
    }
};

struct Binary : Node {
    Tree left, right;
    Binary(Tree left, Tree right) : left(std::move(left)), right(std::move(right))
    {
    }
};

struct Sum : Binary {
    using Binary::Binary;
    int value(int x) const override
    {
        return left->value(x) + right->value(x);
    }
};

struct Quotient : Binary {
    using Binary::Binary;
    int value(int x) const override
    {
        Offset destroyed_by_unwinding(0);
        int divisor = right->value(x);
        if (divisor == 0)
            throw DivideByZero();
        return left->value(x) / divisor;
    }
};

static Tree build(int terms)
{
    Tree term = std::make_unique<Quotient>(std::make_unique<Offset>(-1000),
                                           std::make_unique<Offset>(20 * terms));
    return terms == 1 ? std::move(term) : std::make_unique<Sum>(std::move(term), build(terms - 1));
}

int main()
{
    int total = 0, thrown = 0;
    Tree tree = build(3);
    for (int x = 0; x < 100; x++)
        try {
            total += tree->value(x);
        } catch (const DivideByZero &) {
            thrown++;
        }
    tree.reset();
    std::printf("total %d, %d thrown\n", total, thrown);
    return thrown != 3 || alive != 0;
}
