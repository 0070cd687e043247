// The addresses, counters and bit functions of ChampSim that branch modules use.
#ifndef BOUGH_KIT_CHAMPSIM_NUMBERS_H
#define BOUGH_KIT_CHAMPSIM_NUMBERS_H

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <type_traits>
#include <utility>

namespace champsim
{
template <class Enum> constexpr auto to_underlying(Enum value)
{
    return static_cast<std::underlying_type_t<Enum>>(value);
}

namespace data
{
enum class bits : uint64_t {};

constexpr bits operator+(bits left, bits right)
{
    return bits(uint64_t(left) + uint64_t(right));
}
constexpr bits operator-(bits left, bits right)
{
    return bits(uint64_t(left) - uint64_t(right));
}
constexpr bits operator%(bits left, bits right)
{
    return bits(uint64_t(left) % uint64_t(right));
}
constexpr uint64_t operator/(bits left, bits right)
{
    return uint64_t(left) / uint64_t(right);
}
constexpr bits operator*(bits width, unsigned long long times)
{
    return bits(uint64_t(width) * times);
}
constexpr bits operator*(unsigned long long times, bits width)
{
    return width * times;
}

namespace data_literals
{
constexpr bits operator""_b(unsigned long long count)
{
    return bits(count);
}
} // namespace data_literals
} // namespace data

namespace msl
{
template <class Number> constexpr Number lg2(Number number)
{
    return number > 1 ? 63 - __builtin_clzll(number) : 0;
}

// The bits below `upper`, but for those below `lower`. Old modules give plain numbers.
template <class Width, class Other = Width>
constexpr uint64_t bitmask(Width upper, Other lower = Other())
{
    auto below = [](uint64_t width) {
        return width < 64 ? (uint64_t(1) << width) - 1 : ~uint64_t(0);
    };
    return below(uint64_t(upper)) & ~below(uint64_t(lower));
}

template <class Value, Value most, Value least> class base_fwcounter
{
    Value count = 0;

  public:
    using value_type = Value;
    static constexpr Value maximum = most, minimum = least;

    base_fwcounter() = default;
    explicit base_fwcounter(Value start) : count(start)
    {
    }

    Value value() const
    {
        return count;
    }
    bool is_max() const
    {
        return count == most;
    }
    bool is_min() const
    {
        return count == least;
    }

    base_fwcounter &operator=(Value next)
    {
        count = std::clamp(next, least, most);
        return *this;
    }
    base_fwcounter &operator++()
    {
        return *this = count + 1;
    }
    base_fwcounter &operator--()
    {
        return *this = count - 1;
    }
    base_fwcounter operator++(int)
    {
        return base_fwcounter(std::exchange(*this, *this + 1));
    }
    base_fwcounter operator--(int)
    {
        return base_fwcounter(std::exchange(*this, *this - 1));
    }

#define BOUGH_COUNTER_ARITHMETIC(sign, assigning)                                                  \
    base_fwcounter &operator assigning(Value other)                                                \
    {                                                                                              \
        return *this = count sign other;                                                           \
    }                                                                                              \
    base_fwcounter &operator assigning(base_fwcounter other)                                       \
    {                                                                                              \
        return *this = count sign other.count;                                                     \
    }                                                                                              \
    template <class Other> base_fwcounter operator sign(Other other) const                         \
    {                                                                                              \
        return base_fwcounter(*this) assigning other;                                              \
    }
#define BOUGH_COUNTER_COMPARISON(sign)                                                             \
    bool operator sign(Value other) const                                                          \
    {                                                                                              \
        return count sign other;                                                                   \
    }                                                                                              \
    bool operator sign(base_fwcounter other) const                                                 \
    {                                                                                              \
        return count sign other.count;                                                             \
    }
    BOUGH_COUNTER_ARITHMETIC(+, +=)
    BOUGH_COUNTER_ARITHMETIC(-, -=)
    BOUGH_COUNTER_ARITHMETIC(*, *=)
    BOUGH_COUNTER_ARITHMETIC(/, /=)
    BOUGH_COUNTER_COMPARISON(==)
    BOUGH_COUNTER_COMPARISON(!=)
    BOUGH_COUNTER_COMPARISON(<)
    BOUGH_COUNTER_COMPARISON(<=)
    BOUGH_COUNTER_COMPARISON(>)
    BOUGH_COUNTER_COMPARISON(>=)
};

template <std::size_t width> using fwcounter = base_fwcounter<long long, (1LL << width) - 1, 0>;
template <std::size_t width>
using sfwcounter = base_fwcounter<long long, (1LL << (width - 1)) - 1, -(1LL << (width - 1))>;
} // namespace msl

using msl::bitmask;
using msl::lg2;

// A slice of an address is one too, shifted down.
class address
{
    uint64_t number = 0;

  public:
    constexpr address() = default;
    constexpr explicit address(uint64_t value) : number(value)
    {
    }

    template <class Number> constexpr Number to() const
    {
        return static_cast<Number>(number);
    }

    constexpr address slice(data::bits upper, data::bits lower) const
    {
        return address(uint64_t(lower) < 64 ? (number & bitmask(upper)) >> uint64_t(lower) : 0);
    }
    constexpr address slice_lower(data::bits upper) const
    {
        return slice(upper, data::bits{0});
    }
    constexpr address slice_upper(data::bits lower) const
    {
        return slice(data::bits{64}, lower);
    }
    template <data::bits upper, data::bits lower> constexpr address slice() const
    {
        return slice(upper, lower);
    }
    template <data::bits upper> constexpr address slice_lower() const
    {
        return slice_lower(upper);
    }
    template <data::bits lower> constexpr address slice_upper() const
    {
        return slice_upper(lower);
    }

    constexpr address operator+(int64_t offset) const
    {
        return address(number + offset);
    }
    constexpr address operator-(int64_t offset) const
    {
        return address(number - offset);
    }
#define BOUGH_ADDRESS_COMPARISON(sign)                                                             \
    constexpr bool operator sign(address other) const                                              \
    {                                                                                              \
        return number sign other.number;                                                           \
    }
    BOUGH_ADDRESS_COMPARISON(==)
    BOUGH_ADDRESS_COMPARISON(!=)
    BOUGH_ADDRESS_COMPARISON(<)
    BOUGH_ADDRESS_COMPARISON(<=)
    BOUGH_ADDRESS_COMPARISON(>)
    BOUGH_ADDRESS_COMPARISON(>=)

    friend std::ostream &operator<<(std::ostream &out, address place)
    {
        return out << place.number;
    }
};
} // namespace champsim

#endif
