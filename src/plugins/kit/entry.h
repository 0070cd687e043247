// What every adapter shares. An adapter is compiled with an entry, at run time. It is given
// BOUGH_ENTRY_FILE to include, and for a class BOUGH_ENTRY_CLASS and its BOUGH_ENTRY_ARGUMENTS.
// Without them it declares what an entry would, so that it can be checked alone.
#ifndef BOUGH_KIT_ENTRY_H
#define BOUGH_KIT_ENTRY_H

#include <bough/predictor.h>
#include <cstdlib>
#include <new>
#include <set>

#ifndef BOUGH_ENTRY_FILE
#define BOUGH_ENTRY_CLASS PREDICTOR
#define BOUGH_ENTRY_ARGUMENTS
#define BOUGH_ENTRY_WORDS
#endif

// NOLINTBEGIN(misc-definitions-in-headers): only the adapter includes this.
// Some entries leave members unset. Their results should not depend on what the heap last held.
void *operator new(std::size_t size)
{
    if (void *zeros = std::calloc(1, size))
        return zeros;
    throw std::bad_alloc();
}

// Some count from 1 in arrays made for counting from 0, and got away with it in the contest.
void *operator new[](std::size_t size)
{
    const std::size_t slack = 64;
    return operator new(size + slack > size ? size + slack : size);
}

// The contest never ran an entry's destructor, and some delete things twice. So what one deletes is
// kept until it has finished.
static std::set<void *> *deleted_by_destructor;

void operator delete(void *block) noexcept
{
    if (deleted_by_destructor)
        deleted_by_destructor->insert(block);
    else
        std::free(block);
}

void operator delete[](void *block) noexcept
{
    operator delete(block);
}

void operator delete(void *block, std::size_t) noexcept
{
    operator delete(block);
}

void operator delete[](void *block, std::size_t) noexcept
{
    operator delete(block);
}
// NOLINTEND(misc-definitions-in-headers)

// Entries define short macros freely, so the names in adapters are long.
namespace bough_adapter
{
// For a constructor that takes a command line. The program's name is first.
static const char *command_words[] = {"bough", BOUGH_ENTRY_WORDS nullptr};
static char **const command_line = const_cast<char **>(command_words);
static const int command_length = sizeof command_words / sizeof *command_words - 1;

template <class Entry> static void stop_entry(void *state)
{
    std::set<void *> deleted_blocks;
    deleted_by_destructor = &deleted_blocks;
    static_cast<Entry *>(state)->~Entry();
    deleted_by_destructor = nullptr;
    for (void *deleted_block : deleted_blocks)
        std::free(deleted_block);
}
} // namespace bough_adapter

#endif
