/* The engine's start. It is run in one of two ways:
 *
 * - by the recorder, as `bough-engine CHANNEL RING PATH ARGUMENTS...`, only to make the first exec
 *   in the same way as all later ones;
 * - by another engine, in place of a guest's program (handover.h). It then loads the program, and
 *   turns its own initial stack into the one that the kernel would have made. */
#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/handover.h"
#include "engine/loader.h"
#include "engine/regions.h"
#include "engine/signals.h"
#include "engine/steering.h"
#include "engine/stock.h"
#include "engine/syscalls.h"
#include "engine/x86/decode.h"
#include "engine/x86/switch.h"

#include <asm/prctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { COMMAND_NOT_STARTED = 127, USED_STACK = 64 << 10 };

struct start {
    struct thread *thread;
    char **arguments, **environment;
    const char *name;
    int fd;
};

static int take_field(const char **text)
{
    int number = (int)take_number(text);
    *text += **text == ',';
    return number;
}

static struct thread *join_channel(const char *id, const char *ring)
{
    channel_attach((int)take_number(&id));
    struct thread *thread = thread_create((uint32_t)take_number(&ring) % SLOT_COUNT);
    if (!thread)
        die("the engine is out of address space; raise ulimit -v");
    thread_adopt(thread);
    signals_init(thread, ring_slot(thread)->inheritance.ignored_signals);
    thread_own_limits(thread, ring_slot(thread)->inheritance.limits);
    steering_init(&ring_slot(thread)->inheritance.steering);
    return thread;
}

static _Noreturn void launch(char **arguments, char **environment)
{
    struct thread *thread = join_channel(arguments[1], arguments[2]);
    char **command = arguments + 4;
    channel->engine_page_faults += page_faults();
    struct system_call call = {
        .thread = thread,
        .number = SYS_execve,
        .arguments = {(uint64_t)arguments[3], (uint64_t)command, (uint64_t)environment}};
    long result = emulate_exec(&call);
    if (result == -ENOEXEC) { /* A script without "#!", which execvp gives to the shell. */
        command[0] = arguments[3];
        command[-1] = "/bin/sh";
        call.arguments[0] = (uint64_t)command[-1];
        call.arguments[1] = (uint64_t)(command - 1);
        result = emulate_exec(&call);
    }
    channel->launch_error = (uint32_t)-result;
    for (;;)
        sys(SYS_exit_group, COMMAND_NOT_STARTED);
}

/* Closes up the variables' text without their marks. Returns the end of that text, and leaves
 * *last at the engine's own variable. */
static char *unmark_variables(char **environment, char ***last)
{
    char *text = environment[0];
    for (*last = environment; (*last)[1]; ++*last) {
        size_t size = text_length(**last);
        move_bytes(text, **last + 1, size);
        **last = text;
        text += size;
    }
    clear_bytes(text, (size_t)(**last - text));
    return text;
}

/* Returns the vector's size in bytes. */
static size_t correct_auxiliary_vector(Elf64_auxv_t *vector, const struct loaded_program *program,
                                       const char *name)
{
    Elf64_auxv_t *entry = vector;
    for (; entry->a_type != AT_NULL; entry++) {
        uint64_t *value = &entry->a_un.a_val;
        if (entry->a_type == AT_PHDR)
            *value = program->headers;
        else if (entry->a_type == AT_PHNUM)
            *value = program->header_count;
        else if (entry->a_type == AT_ENTRY)
            *value = program->entry;
        else if (entry->a_type == AT_BASE)
            *value = program->interpreter_base;
        else if (entry->a_type == AT_EXECFN)
            *value = (uint64_t)name;
        else if (entry->a_type == AT_SYSINFO_EHDR)
            note_vdso(*value);
    }
    return (size_t)(entry + 1 - vector) * sizeof *entry;
}

static void rewrite_stack(const struct start *start, const struct loaded_program *program)
{
    char *variables = start->environment[0], **last;
    char *variables_end = unmark_variables(start->environment, &last);
    Elf64_auxv_t *vector = (Elf64_auxv_t *)(last + 2);
    size_t vector_size = correct_auxiliary_vector(vector, program, start->name);
    move_bytes(last, last + 1, sizeof *last + vector_size);

    /* The kernel puts the stack at random within a page too, which would move the caches' counts.
     */
    uint64_t top = (uint64_t)(start->arguments - 1), end = (uint64_t)(last + 1) + vector_size;
    uint64_t shift = channel->records_addresses ? top % PAGE : 0;
    char *first_argument = start->arguments[0];
    move_bytes((void *)(top - shift), (void *)top, end - top);
    top -= shift;

    /* The engine's own start ran below here, where a new program finds zeros. */
    clear_bytes((void *)page_floor(top), top % PAGE);
    sys(SYS_madvise, page_floor(top) - USED_STACK, USED_STACK, MADV_DONTNEED);
    start->thread->registers[RSP] = top;

    /* The guest has the real heap, since the engine never uses it. Where the kernel allows, this
     * also corrects /proc/self/environ and auxv, and puts a fixed program's heap after its data. */
    uint64_t heap = program->is_fixed ? program->high : (uint64_t)sys(SYS_brk, 0);
    struct prctl_mm_map map = {
        .start_code = program->low,
        .end_code = program->high,
        .start_data = program->high,
        .end_data = program->high,
        .start_brk = heap,
        .brk = heap,
        .start_stack = top,
        .arg_start = (uint64_t)first_argument,
        .arg_end = (uint64_t)variables,
        .env_start = (uint64_t)variables,
        .env_end = (uint64_t)variables_end,
        .auxv = (__u64 *)((uint64_t)(last + 1) - shift),
        .auxv_size = (uint32_t)vector_size,
        .exe_fd = UINT32_MAX,
    };
    sys(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map);
}

static void take_name(const char *name)
{
    const char *base = after_prefix(name, "/dev/fd/");
    if (base && take_number(&base) && !*base) /* Run from a descriptor: named after the file. */
        name = guest_executable;
    sys(SYS_prctl, PR_SET_NAME, last_part(name));
}

static void start_guest(void *on_old_stack)
{
    struct start start = *(struct start *)on_old_stack;
    struct thread *thread = start.thread;
    uint32_t log = channel_claim_log();
    log_open(log);
    ring_write_escape(thread, ESCAPE_EXEC, (struct escape){.first = log});
    ring_advance(thread);
    ring_slot(thread)->in_system_call = false;
    if (log == SPARE_SLOT) {
        channel_finish_slot(thread->ring.slot);
        ring_unmap(thread);
        ring_open(thread, SPARE_SLOT);
    }

    if (ring_slot(thread)->inheritance.restores_randomness)
        set_random_addresses(true);
    regions_init();
    stock_up(thread, start.fd);
    note_executable(start.fd);
    take_name(start.name);
    struct loaded_program program = load_program(start.fd, start.name);
    note_executable_mapping(program.low, program.first_mapping_end);
    rewrite_stack(&start, &program);
    if (program.wants_executable_stack) {
        uint64_t top = page_ceiling((uint64_t)start.name);
        int protection = PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN;
        sys(SYS_mprotect, top - PAGE, PAGE, protection);
        regions_protect(top - PAGE, top, protection);
    }

    channel->engine_page_faults += page_faults() - ring_slot(thread)->inheritance.page_faults;

    /* A context without vector state resets those registers, as an exec does. */
    struct signal_context context = {0};
    thread->pc = program.start;
    sys(SYS_arch_prctl, ARCH_SET_FS, 0);
    aim_context_at_engine(thread, &context);
    load_context(&context);
}

int main(int count, char **arguments, char **environment)
{
    char **end = environment;
    while (*end)
        end++;
    const char *handover = end > environment ? after_prefix(end[-1], HANDOVER_VARIABLE) : NULL;
    if (!handover && count < 5)
        die("this is bough's engine; start it through `bough record`");
    if (!handover)
        launch(arguments, environment);

    const char *id = handover;
    take_field(&handover);
    struct start start = {join_channel(id, handover), arguments, environment, NULL, 0};
    take_field(&handover);
    start.fd = take_field(&handover);
    start.name = handover;
    decode_init();
    call_on_engine_stack(start_guest, &start);
}
