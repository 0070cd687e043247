/* libdw's own look-ups do not serve here: dwarf_addrdie needs .debug_aranges, which clang omits,
 * and dwarf_getscopes walks a whole unit for each address. So units are indexed by their ranges,
 * and a unit's functions and inlined calls when an address first falls in it. */
#include "symbols/debug_info.h"

#include "symbols/names.h"
#include "symbols/spans.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { MAX_NESTING = 1000 };
#define NO_SCOPE SIZE_MAX

/* A function, or an inlined call of one. */
struct scope {
    Dwarf_Die die;
    size_t caller;           /* NO_SCOPE unless inlined. */
    const char *function;    /* NULL until resolved. */
    struct bough_frame call; /* Where it was inlined. */
};

struct unit {
    Dwarf_Die die;
    Dwarf_Die contents; /* The same, or with -gsplit-dwarf the unit in the .dwo file. */
    bool indexed;
    ARRAY(struct scope) scopes;
    struct spans spans;
    /* The line table's last file name and its full path. */
    const char *last_name, *last_path;
};

struct debug_info {
    Dwarf *dwarf;
    ARRAY(struct unit) units;
    struct spans spans;
    struct interner strings;
    struct bough_frame frame;
    ARRAY(struct code_origin) origins;
};

static bool add_ranges(struct spans *spans, Dwarf_Die *die, size_t owner, uint32_t depth)
{
    size_t before = spans->list.count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1) /* Linkers leave 0 or 1 for code that they discarded. */
            spans_add(spans, start, end, owner, depth);
    return spans->list.count > before;
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
    Dwarf *dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    struct debug_info *info = allocate(1, sizeof *info);
    info->dwarf = dwarf;
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            add_ranges(&info->spans, &die, info->units.count, 0))
            array_push(&info->units)->die = die;
    spans_sort(&info->spans);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        free(info->units.items[i].scopes.items);
        free(info->units.items[i].spans.list.items);
    }
    free(info->units.items);
    free(info->origins.items);
    free(info->spans.list.items);
    interner_free(&info->strings);
    dwarf_end(info->dwarf);
    free(info);
}

static void index_children(struct unit *unit, Dwarf_Die *parent, size_t enclosing, uint32_t depth)
{
    Dwarf_Die die;
    if (depth >= MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        bool inlined = tag == DW_TAG_inlined_subroutine;
        size_t scope = tag == DW_TAG_subprogram ? NO_SCOPE : enclosing;
        /* A call inlined into discarded code can keep ranges that lie over live code. */
        if ((tag == DW_TAG_subprogram || (inlined && enclosing != NO_SCOPE)) &&
            add_ranges(&unit->spans, &die, unit->scopes.count, depth)) {
            scope = unit->scopes.count;
            *array_push(&unit->scopes) =
                (struct scope){.die = die, .caller = inlined ? enclosing : NO_SCOPE};
        }
        index_children(unit, &die, scope, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(struct unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.cu;
    unit->contents = is_split ? split : unit->die;
    index_children(unit, &unit->contents, NO_SCOPE, 0);
    spans_sort(&unit->spans);
    unit->indexed = true;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = string_attribute(die, DW_AT_linkage_name);
    name = name ? name : string_attribute(die, DW_AT_name);
    return name ? name : "";
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *name)
{
    if (!name || *name == '/')
        return name ? name : "";
    if (name == unit->last_name)
        return unit->last_path;
    const char *folder = string_attribute(&unit->die, DW_AT_comp_dir);
    size_t length = folder ? strlen(folder) : 0;
    /* libdw has put the folder before files that lie in it, which shows if it is relative. */
    if (length == 0 || (strncmp(name, folder, length) == 0 && name[length] == '/'))
        return name;
    char *path = format_string("%s/%s", folder, strncmp(name, "./", 2) == 0 ? name + 2 : name);
    unit->last_name = name;
    unit->last_path = intern_string(&info->strings, path);
    free(path);
    return unit->last_path;
}

static const struct bough_frame *call_of(const struct scope *scope)
{
    return scope->caller == NO_SCOPE ? NULL : &scope->call;
}

static const struct scope *resolve(struct debug_info *info, struct unit *unit, size_t index)
{
    struct scope *scope = &unit->scopes.items[index];
    if (scope->function)
        return scope;
    scope->function = demangle(&info->strings, linkage_name(&scope->die));
    if (scope->caller == NO_SCOPE)
        return scope;

    const struct scope *caller = resolve(info, unit, scope->caller);
    Dwarf_Files *files;
    const char *file = NULL;
    if (dwarf_hasattr(&scope->die, DW_AT_call_file) &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        file = dwarf_filesrc(files, number_attribute(&scope->die, DW_AT_call_file), NULL, NULL);
    scope->call = (struct bough_frame){.function = caller->function,
                                       .file = full_path(info, unit, file),
                                       .line = number_attribute(&scope->die, DW_AT_call_line),
                                       .column = number_attribute(&scope->die, DW_AT_call_column),
                                       .inlined_at = call_of(caller)};
    return scope;
}

const struct bough_frame *debug_info_find(struct debug_info *info, uint64_t address)
{
    const struct span *span = spans_find(&info->spans, address);
    if (!span)
        return NULL;
    struct unit *unit = &info->units.items[span->owner];
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line, column;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0)
        return NULL;
    info->frame = (struct bough_frame){"", full_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                                       (uint32_t)line, (uint32_t)column, NULL};
    if (!unit->indexed)
        index_unit(unit);
    span = spans_find(&unit->spans, address);
    if (span) {
        const struct scope *scope = resolve(info, unit, span->owner);
        info->frame.function = scope->function;
        info->frame.inlined_at = call_of(scope);
    }
    return &info->frame;
}

/* An attribute that older versions of elfutils do not name. */
enum { GNU_DISCRIMINATOR = 0x2136 };

struct code_origins debug_info_origins(struct debug_info *info, uint64_t address)
{
    const struct span *span = spans_find(&info->spans, address);
    struct unit *unit = span ? &info->units.items[span->owner] : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int line;
    unsigned discriminator;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linediscriminator(row, &discriminator) != 0)
        return (struct code_origins){0};
    if (!unit->indexed)
        index_unit(unit);
    span = spans_find(&unit->spans, address);
    size_t innermost = span ? span->owner : NO_SCOPE, count = 0;
    for (size_t i = innermost; i != NO_SCOPE; i = unit->scopes.items[i].caller)
        count++;
    struct code_origin *origins = array_extend(&info->origins, count);
    for (size_t i = innermost, depth = count; depth-- > 0; i = unit->scopes.items[i].caller) {
        Dwarf_Die *die = &unit->scopes.items[i].die;
        int first_line = 0;
        if (dwarf_decl_line(die, &first_line) != 0 && depth == 0 &&
            !dwarf_hasattr_integrate(die, DW_AT_artificial))
            return (struct code_origins){0};
        origins[depth] = (struct code_origin){linkage_name(die), (uint32_t)first_line,
                                              (uint32_t)line, discriminator};
        line = (int)number_attribute(die, DW_AT_call_line);
        discriminator = number_attribute(die, GNU_DISCRIMINATOR);
    }
    return (struct code_origins){origins, count};
}

static void visit_unit(struct unit *unit, const struct row_visitor *visitor)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Addr start, end;
        bool is_end;
        if (dwarf_lineendsequence(dwarf_onesrcline(rows, i), &is_end) == 0 && !is_end &&
            dwarf_lineaddr(dwarf_onesrcline(rows, i), &start) == 0 &&
            dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end) == 0 && start < end)
            visitor->visit(visitor->context, start, end);
    }
}

void debug_info_visit_rows(struct debug_info *info, const struct row_visitor *visitor)
{
    bool *visited = allocate(info->units.count, sizeof *visited);
    for (size_t i = 0; i < info->spans.list.count; i++) {
        const struct span *span = &info->spans.list.items[i];
        if (!visited[span->owner] && visitor->wants(visitor->context, span->start, span->end)) {
            visited[span->owner] = true;
            visit_unit(&info->units.items[span->owner], visitor);
        }
    }
    free(visited);
}
