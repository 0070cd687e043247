/* libdw's own look-ups do not serve here: dwarf_addrdie needs .debug_aranges, which clang omits,
 * and dwarf_getscopes walks a whole unit for each address. So units are indexed by their ranges,
 * and a unit's functions and inlined calls when an address first falls in it. */
#include "symbols/debug_info.h"

#include "symbols/line_table.h"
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
    bool has_rows, indexed;
    struct line_table rows;
    ARRAY(struct scope) scopes;
    struct spans spans;
    /* The line table's last file name and its full path. */
    const char *last_name, *last_path;
};

struct debug_info {
    Dwarf *dwarf;
    char *problem;     /* The first. */
    struct spans code; /* The executable sections. */
    struct line_sections sections;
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

/* Frees the text. */
static void note_problem(struct debug_info *info, char *text)
{
    if (info->problem)
        free(text);
    else
        info->problem = text;
}

static void note_libdw_problem(struct debug_info *info)
{
    note_problem(info,
                 format_string("its debug information cannot be read (%s)", dwarf_errmsg(-1)));
}

const char *debug_info_problem(const struct debug_info *info)
{
    return info->problem;
}

/* libdw has unpacked the sections by now. */
static struct cursor section_bytes(const struct elf_file *file, const char *name,
                                   const char *packed_name)
{
    static const uint8_t nothing;
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, name, &header);
    Elf_Data *data =
        elf_getdata(section ? section : elf_file_section(file, packed_name, &header), NULL);
    if (!data || !data->d_buf || header.sh_flags & SHF_COMPRESSED)
        return (struct cursor){.next = &nothing, .end = &nothing};
    return (struct cursor){.next = data->d_buf, .end = (uint8_t *)data->d_buf + data->d_size};
}

static void find_sections(struct debug_info *info, const struct elf_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            spans_add(&info->code, header.sh_addr, header.sh_addr + header.sh_size, 0, 0);
    spans_sort(&info->code);
    info->sections = (struct line_sections){
        .lines = section_bytes(file, ".debug_line", ".zdebug_line"),
        .line_strings = section_bytes(file, ".debug_line_str", ".zdebug_line_str"),
        .strings = section_bytes(file, ".debug_str", ".zdebug_str"),
        .code = &info->code};
}

struct debug_info *debug_info_open(struct elf_file *file)
{
    struct debug_info *info = allocate(1, sizeof *info);
    elf_file_unpack(file);
    info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    find_sections(info, file);
    int status = -1;
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; info->dwarf && (status = dwarf_get_units(info->dwarf, cu, &cu, NULL,
                                                                       &type, &die, NULL)) == 0;)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            add_ranges(&info->spans, &die, info->units.count, 0))
            array_push(&info->units)->die = die;
    if (status < 0)
        note_libdw_problem(info);
    else if (info->spans.list.count == 0 && !cursor_has_more(&info->sections.lines))
        note_problem(info, copy_string("its debug information has no line table that can be read"));
    spans_sort(&info->spans);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        line_table_free(&info->units.items[i].rows);
        free(info->units.items[i].scopes.items);
        free(info->units.items[i].spans.list.items);
    }
    free(info->units.items);
    free(info->origins.items);
    free(info->problem);
    free(info->code.list.items);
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

static void index_unit(struct debug_info *info, struct unit *unit)
{
    uint8_t type = DW_UT_compile;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.cu;
    if (type == DW_UT_skeleton && !is_split)
        note_problem(info,
                     copy_string("a .dwo file cannot be read, so inlined calls are not known; "
                                 "keep those files, as a .dwp needs elfutils 0.191"));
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

static const struct line_table *rows_of(struct debug_info *info, struct unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit->has_rows &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0 &&
        !line_table_read(&unit->rows, &info->sections, offset,
                         string_attribute(&unit->die, DW_AT_comp_dir)))
        note_problem(info, copy_string("a line table in its debug information cannot be read"));
    unit->has_rows = true;
    return &unit->rows;
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *name)
{
    if (!name || *name == '/')
        return name ? name : "";
    if (name == unit->last_name)
        return unit->last_path;
    const char *folder = string_attribute(&unit->die, DW_AT_comp_dir);
    size_t length = folder ? strlen(folder) : 0;
    /* The folder is already before files that lie in it, which shows if it is relative. */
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
    const char *file =
        dwarf_hasattr(&scope->die, DW_AT_call_file)
            ? line_table_file(rows_of(info, unit), number_attribute(&scope->die, DW_AT_call_file))
            : NULL;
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
    const struct line_row *row = line_table_find(rows_of(info, unit), address);
    if (!row)
        return NULL;
    info->frame =
        (struct bough_frame){.function = "",
                             .file = full_path(info, unit, line_table_file(&unit->rows, row->file)),
                             .line = row->line,
                             .column = row->column};
    if (!unit->indexed)
        index_unit(info, unit);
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

/* From the likes of "GNU C++17 12.2.0 -O2". */
static unsigned gcc_version_of(struct unit *unit)
{
    const char *producer = string_attribute(&unit->contents, DW_AT_producer);
    const char *version =
        producer && strncmp(producer, "GNU ", 4) == 0 ? strchr(producer + 4, ' ') : NULL;
    return version ? (unsigned)strtoul(version, NULL, 10) : 0;
}

struct code_origins debug_info_origins(struct debug_info *info, uint64_t address)
{
    const struct span *span = spans_find(&info->spans, address);
    struct unit *unit = span ? &info->units.items[span->owner] : NULL;
    const struct line_row *row = unit ? line_table_find(rows_of(info, unit), address) : NULL;
    if (!row)
        return (struct code_origins){0};
    uint32_t line = row->line, discriminator = row->discriminator;
    if (!unit->indexed)
        index_unit(info, unit);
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
        origins[depth] =
            (struct code_origin){linkage_name(die), (uint32_t)first_line, line, discriminator};
        line = number_attribute(die, DW_AT_call_line);
        discriminator = number_attribute(die, GNU_DISCRIMINATOR);
    }
    return (struct code_origins){origins, count, gcc_version_of(unit)};
}

static void visit_table(const struct line_table *table, const struct row_visitor *visitor)
{
    for (size_t i = 0; i < table->spans.list.count; i++) {
        struct line_sequence sequence = table->sequences.items[table->spans.list.items[i].owner];
        const struct line_row *rows = table->rows.items + sequence.first;
        for (size_t k = 0; k + 1 < sequence.count; k++)
            if (rows[k].address < rows[k + 1].address)
                visitor->visit(visitor->context, rows[k].address, rows[k + 1].address);
    }
}

void debug_info_visit_rows(struct debug_info *info, const struct row_visitor *visitor)
{
    bool *visited = allocate(info->units.count, sizeof *visited);
    for (size_t i = 0; i < info->spans.list.count; i++) {
        const struct span *span = &info->spans.list.items[i];
        if (!visited[span->owner] && visitor->wants(visitor->context, span->start, span->end)) {
            visited[span->owner] = true;
            visit_table(rows_of(info, &info->units.items[span->owner]), visitor);
        }
    }
    free(visited);
}
